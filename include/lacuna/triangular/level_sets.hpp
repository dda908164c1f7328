// The levels of a triangle's dependency graph.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <lacuna/triangular/triangle.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The rows of a triangle, sorted into levels. A row depends only on earlier levels.
class level_sets {
 public:
  level_sets(const sparsity& a, triangle side) : rows_(a.rows) {
    detail::require_square(a.rows, a.cols, "level_sets");
    std::vector<std::size_t> levels(a.rows);
    for (std::size_t step = 0; step < a.rows; ++step) {
      const std::size_t i = detail::swept(side, {0, a.rows}, step);
      const index_range needs = detail::needed_entries(a, side, i);
      for (std::size_t k = needs.first; k < needs.last; ++k)
        levels[i] = std::max(levels[i], levels[a.columns[k]] + 1);
    }
    starts_.assign(levels.empty() ? 1 : std::ranges::max(levels) + 2, 0);
    for (const std::size_t level : levels) ++starts_[level + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<std::size_t> next = starts_;
    for (std::size_t i = 0; i < a.rows; ++i) rows_[next[levels[i]]++] = i;
  }

  /// The number of levels.
  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  /// The rows of one level, ascending.
  [[nodiscard]] std::span<const std::size_t> rows_of(std::size_t level) const {
    return rows().subspan(starts_.at(level), starts_.at(level + 1) - starts_[level]);
  }

  /// All rows, level after level, and where each level starts among them.
  [[nodiscard]] std::span<const std::size_t> rows() const { return rows_; }
  [[nodiscard]] std::span<const std::size_t> starts() const { return starts_; }

 private:
  std::vector<std::size_t> rows_;
  std::vector<std::size_t> starts_;
};

}  // namespace lacuna::inline LACUNA_ABI
