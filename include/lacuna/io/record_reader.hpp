// Parses the rest of a file, one record a line, on threads.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <lacuna/io/line_reader.hpp>
#include <lacuna/io/pipeline.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Reads the number of records that a header declared, passing over comments and blank lines.
class record_reader {
 public:
  record_reader(line_reader& lines, std::size_t declared, std::size_t threads)
      : lines_(&lines), declared_(declared), threads_(parts_for(declared, thread_count(threads))) {}

  /// As many of the declared records as a file of this size can hold: what is safe to reserve.
  [[nodiscard]] std::size_t plausible_count() const { return std::min(declared_, lines_->size_hint() / 2); }

  /// "a.mtx, line 7: " for record `k`, once it has been read.
  [[nodiscard]] std::string place(std::size_t k) const { return lines_->place(line_of(k)); }

  [[nodiscard]] std::size_t line_of(std::size_t k) const {
    const auto skipped = std::upper_bound(skips_.begin(), skips_.end(), k) - skips_.begin();
    return lines_->line() + 1 + k + static_cast<std::size_t>(skipped);
  }

  /// Calls `parse(scanner&)` on each line, from any thread, and `append` on the records in file order.
  template <class Record, class Parse>
  void read(const Parse& parse, function_ref<void(std::span<const Record>)> append) {
    pipeline stages(threads_);
    std::vector<chunk> chunks(stages.slots());
    std::vector<buffer<Record>> records(stages.slots());
    stages.run({.fetch = [&](std::size_t slot) { return lines_->next_chunk(chunks[slot].lines); },
                .work = [&](std::size_t slot) { parse_chunk(parse, chunks[slot], records[slot]); },
                .commit =
                    [&](std::size_t slot) {
                      if (account_for(chunks[slot], records[slot].size())) append(records[slot]);
                    }});
    if (found_ != declared_) {
      fail<file_error>(found_ > declared_ ? place(declared_) : lines_->place(lines_->line()),
                       "the file holds ", found_, " entries, but its size line declares ", declared_);
    }
  }

 private:
  struct chunk {
    buffer<char> lines;
    std::vector<std::size_t> skips;
    std::optional<std::string> fault;  // why the line after the last record is wrong
  };

  template <class Parse, class Record>
  static void parse_chunk(const Parse& parse, chunk& part, buffer<Record>& kept) {
    buffer<Record> records = std::move(kept);  // on this thread's stack, where no other shares its cache line
    records.clear();
    part.skips.clear();
    try {
      for (scanner line(part.lines); !line.done(); line.next_line()) {
        if (line.has_word()) {
          records.push_back(parse(line));
        } else {
          part.skips.push_back(records.size());
        }
      }
    } catch (const error& cause) {
      part.fault = cause.what();
    }
    kept = std::move(records);
  }

  /// False once there are too many records, which are then only counted.
  bool account_for(const chunk& part, std::size_t count) {
    for (const std::size_t before : part.skips) skips_.push_back(found_ + before);
    found_ += count;
    if (part.fault && found_ >= declared_) {
      fail<file_error>(place(found_), *part.fault, " (after ", found_, " entries, with ", declared_,
                       " declared)");
    }
    if (part.fault)
      fail<file_error>(place(found_), *part.fault, " (entry ", found_ + 1, " of ", declared_, ")");
    return found_ <= declared_;
  }

  line_reader* lines_;
  std::size_t declared_;
  std::size_t threads_;
  std::size_t found_ = 0;
  std::vector<std::size_t> skips_;  // for each line without a record, the number of records before it
};

}  // namespace lacuna::inline LACUNA_ABI::detail
