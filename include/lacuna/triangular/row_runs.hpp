// A pattern as runs of rows that have their entries on the same diagonals.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <lacuna/triangular/triangle.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// On a grid, a line is three runs: its two ends and all between. Within a run nothing is padded, so a sweep
/// needs no masks and reads no x that another thread may be writing.
class row_runs {
 public:
  static constexpr std::size_t longest = 256;
  static constexpr std::size_t chunk = 8;  // rows that a sweep takes at once

  explicit row_runs(const sparsity& a) : run_at_(divide_up(a.rows, chunk)) {
    for (std::size_t i = 0; i < a.rows; ++i) {
      if (i == 0 || i - runs_.back().first == longest || !repeats(a, i)) {
        const std::size_t start = offsets_.size();
        for (const local_index j : a.columns_of(i)) offsets_.push_back(static_cast<std::int32_t>(j - i));
        runs_.push_back({to_local(i), to_local(start), to_local(start + needed_entries(a, lower, i).size()),
                         to_local(offsets_.size() - needed_entries(a, upper, i).size())});
      }
      if (i % chunk == 0) run_at_[i / chunk] = to_local(runs_.size() - 1);
    }
    runs_.push_back({to_local(a.rows), to_local(offsets_.size()), 0, 0});
  }

  /// Whether row `i` has its entries on the same diagonals as the row above.
  static bool repeats(const sparsity& a, std::size_t i) {
    const std::span<const local_index> row = a.columns_of(i);
    if (row.size() != a.row(i - 1).size()) return false;
    const local_index* const above = row.data() - row.size();
    local_index differences = 0;
    for (std::size_t k = 0; k < row.size(); ++k) differences |= row[k] - above[k] - 1;
    return differences == 0;
  }

  [[nodiscard]] std::size_t size() const { return runs_.size() - 1; }
  [[nodiscard]] std::size_t first_row(std::size_t run) const { return runs_[run].first; }
  [[nodiscard]] index_range rows(std::size_t run) const { return {first_row(run), first_row(run + 1)}; }

  [[nodiscard]] std::size_t run_of(std::size_t row) const {
    std::size_t run = run_at_[row / chunk];
    while (first_row(run + 1) <= row) ++run;
    return run;
  }

  /// Column minus row of a run's entries, ascending: all, or those on one side of the diagonal.
  [[nodiscard]] std::span<const std::int32_t> offsets(std::size_t run) const {
    return between(runs_[run].start, runs_[run + 1].start);
  }
  [[nodiscard]] std::span<const std::int32_t> offsets(std::size_t run, triangle side) const {
    const record& r = runs_[run];
    return side == lower ? between(r.start, r.lower_end) : between(r.upper_start, runs_[run + 1].start);
  }

  /// The offsets of all runs, ascending. It gives up once it has more than `limit`.
  [[nodiscard]] std::vector<std::int32_t> diagonals(std::size_t limit) const {
    std::vector<std::int32_t> found;
    for (std::size_t run = 0; run < size() && found.size() <= limit; ++run) {
      if (std::ranges::includes(found, offsets(run))) continue;
      std::vector<std::int32_t> more;
      std::ranges::set_union(found, offsets(run), std::back_inserter(more));
      found = std::move(more);
    }
    return found;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(runs_, offsets_, run_at_); }

 private:
  struct record {
    local_index first;
    local_index start;
    local_index lower_end;
    local_index upper_start;
  };

  [[nodiscard]] std::span<const std::int32_t> between(std::size_t first, std::size_t last) const {
    return {offsets_.data() + first, last - first};
  }

  std::vector<record> runs_;
  std::vector<std::int32_t> offsets_;
  buffer<local_index> run_at_;
};

/// Row `i` plus an offset, which may be negative.
constexpr std::size_t moved(std::size_t i, std::int32_t offset) {
  return i + static_cast<std::size_t>(offset);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
