// The bytes of a file or a stream, expanded if they turn out to be gzip.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <istream>
#include <optional>
#include <span>
#include <string>

#include <lacuna/io/endpoint.hpp>
#include <lacuna/io/gzip.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Reads forwards only, so that pipes work too.
class byte_source {
 public:
  explicit byte_source(const input_file& from) : name_(from.name()), stream_(from.stream) {
    if (stream_ == nullptr) {
      open(from.path);
    } else if (!*stream_) {
      fail<file_error>(name_, ": cannot read: the stream is not open, or has failed");
    }
    start_.resize(gzip_magic.size());
    start_.resize(read_stored(start_));
    if (start_ == gzip_magic) gzip_.emplace(name_, start_);
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  /// About the most bytes to expect in all, or 0 if that is unknown. Only a guide for reserving memory.
  [[nodiscard]] std::size_t size_hint() const { return gzip_ ? 16 * stored_size_ : stored_size_; }

  /// Fills `out`, which must be under 4 GB, and returns the count: less than its size only at the end.
  std::size_t read(std::span<char> out) {
    if (gzip_) return gzip_->read(out, [this](std::span<char> to) { return read_stored(to); });
    const std::size_t held = start_.copy(out.data(), out.size());
    start_.erase(0, held);
    return held + read_stored(out.subspan(held));
  }

 private:
  void open(const std::filesystem::path& path) {
    struct stat status {};
    if (!file_.adopt(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) || fstat(file_.get(), &status) != 0) {
      fail_system(name_, "open", errno);
    }
    if (S_ISDIR(status.st_mode)) fail<file_error>(name_, ": is a folder (a directory), not a file");
    if (S_ISREG(status.st_mode)) stored_size_ = static_cast<std::size_t>(status.st_size);
  }

  std::size_t read_stored(std::span<char> out) {
    std::size_t count = 0;
    while (count < out.size() && !ended_) {
      const std::ptrdiff_t got = read_some(out.subspan(count));
      if (got < 0 && errno != EINTR) fail_system(name_, "read", errno);
      if (got > 0) count += static_cast<std::size_t>(got);
      ended_ = got == 0;
    }
    return count;
  }

  // Going to the stream's buffer keeps its end from raising an exception that the caller has turned on.
  std::ptrdiff_t read_some(std::span<char> out) {
    if (stream_ == nullptr) return ::read(file_.get(), out.data(), out.size());
    try {
      return stream_->rdbuf()->sgetn(out.data(), std::ssize(out));
    } catch (const std::ios_base::failure& failure) {
      fail<file_error>(name_, ": cannot read: ", failure.code().message());
    }
  }

  std::string name_;
  std::istream* stream_;
  descriptor file_;
  std::size_t stored_size_ = 0;
  bool ended_ = false;
  std::string start_;  // read to recognise gzip, and not yet handed on
  std::optional<gzip_decoder> gzip_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
