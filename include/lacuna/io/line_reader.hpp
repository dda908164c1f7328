// Cuts a text file into single lines for its header, and into chunks of whole lines for its body.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include <lacuna/io/byte_source.hpp>
#include <lacuna/io/scanner.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How a file is read. The result depends on neither member.
struct read_options {
  std::size_t threads = 0;                 ///< 0 asks for the default
  std::size_t chunk_bytes = 128 * 1024UL;  ///< the text that a thread parses at a time
};

namespace detail {

class line_reader {
 public:
  line_reader(const input_file& from, std::size_t chunk_bytes)
      : source_(from), chunk_bytes_(std::clamp<std::size_t>(chunk_bytes, 1, longest_line)), begun_(3, '\0') {
    begun_.resize(source_.read(begun_));
    if (begun_.empty()) fail<file_error>(name(), ": the file is empty");
    if (begun_.starts_with("\xff\xfe") || begun_.starts_with("\xfe\xff")) {
      fail<file_error>(name(), ": the file is in UTF-16 or UTF-32; save it as ASCII or UTF-8");
    }
    if (begun_.find('\0') != std::string::npos) {
      fail<file_error>(name(), ": the file is binary, or in UTF-16; it must be ASCII or UTF-8 text");
    }
    if (begun_ == "\xef\xbb\xbf") begun_.clear();
  }

  [[nodiscard]] const std::string& name() const { return source_.name(); }
  [[nodiscard]] std::size_t size_hint() const { return source_.size_hint(); }

  /// The number of the line that `next_line` last gave, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }

  /// "a.mtx, line 7: ", to begin a message.
  [[nodiscard]] std::string place(std::size_t line) const { return text(name(), ", line ", line, ": "); }

  /// A scanner at the start of the next line, valid until the next call.
  std::optional<scanner> next_line() {
    if (unread_.done()) {
      if (!read_lines(held_)) return std::nullopt;
      unread_ = scanner(held_);
    }
    const scanner start = unread_;
    unread_.next_line();
    ++line_;
    return start;
  }

  /// Replaces `chunk` by the next lines. False at the end of the file.
  bool next_chunk(buffer<char>& chunk) {
    if (unread_.done()) return read_lines(chunk);
    chunk.resize(unread_.rest().size());
    std::copy_n(std::exchange(unread_, {}).rest().data(), chunk.size(), chunk.data());
    return true;
  }

  /// Runs `parse`, and puts the file and the current line before the bare cause of any error.
  void locate_errors(function_ref<void()> parse) const {
    try {
      parse();
    } catch (const file_error& cause) {
      fail<file_error>(place(line_), cause.what());
    } catch (const limit_error& cause) {
      fail<limit_error>(place(line_), cause.what());
    }
  }

 private:
  static constexpr std::size_t longest_line = std::size_t{64} << 20U;

  bool read_lines(buffer<char>& lines) {
    std::size_t size = begun_.size();
    for (std::size_t wanted = chunk_bytes_; size <= longest_line; wanted = std::max(wanted, size)) {
      lines.resize(size + wanted);
      const std::size_t got = source_.read(std::span(lines).last(wanted));
      begun_.copy(lines.data(), begun_.size());
      begun_.clear();
      size += got;
      if (got < wanted) {
        lines.resize(size);
        if (size != 0 && lines.back() != '\n') lines.push_back('\n');
        return size != 0;
      }
      // A CR at the very end may be half of a CRLF.
      const std::string_view all(lines.data(), size);
      const std::size_t whole = all.substr(0, all.ends_with('\r') ? size - 1 : size).find_last_of("\r\n") + 1;
      if (whole == 0) continue;
      begun_ = all.substr(whole);
      lines.resize(whole);
      return true;
    }
    fail<file_error>(name(), ": a line is longer than ", longest_line >> 20U, " MB; is this a text file?");
  }

  byte_source source_;
  std::size_t chunk_bytes_;
  std::string begun_;  // read from the source, but not yet handed on
  buffer<char> held_;
  scanner unread_;  // within held_
  std::size_t line_ = 0;
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
