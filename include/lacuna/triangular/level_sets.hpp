// The levels of a triangle's dependency graph.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <lacuna/triangular/triangle.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Runs of consecutive rows, sorted into levels. A run depends only on itself and on earlier levels.
class level_sets {
 public:
  /// A row joins the run of the row before if it depends on it, until a run has `longest_run` rows. Whole
  /// grid lines thus stay together, and x is read in order. With runs of 1 these are the textbook's levels.
  level_sets(const sparsity& a, triangle side, std::size_t longest_run = 1) {
    detail::require_square(a.rows, a.cols, "level_sets");
    std::vector<index_range> runs;
    std::vector<std::size_t> level_of_run;
    buffer<local_index> run_of(a.rows);
    for (std::size_t step = 0; step < a.rows; ++step) {
      const std::size_t i = side == lower ? step : a.rows - 1 - step;
      const index_range needs = detail::dependencies(a, side, i);
      const bool chained = !needs.empty() && a.columns[side == lower ? needs.last - 1 : needs.first] ==
                                                 detail::predecessor(side, i);
      if (chained && runs.back().size() < longest_run) {
        runs.back() = {std::min(i, runs.back().first), std::max(i + 1, runs.back().last)};
      } else {
        runs.push_back({i, i + 1});
        level_of_run.push_back(0);
      }
      run_of[i] = detail::to_local(runs.size() - 1);
      for (std::size_t k = needs.first; k < needs.last; ++k) {
        const local_index other = run_of[a.columns[k]];
        if (other != run_of[i]) level_of_run.back() = std::max(level_of_run.back(), level_of_run[other] + 1);
      }
    }
    sort_by_level(runs, level_of_run);
  }

  /// The number of levels.
  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  /// The rows of one level, ascending.
  [[nodiscard]] std::vector<std::size_t> rows_of(std::size_t level) const {
    std::vector<std::size_t> rows;
    for (std::size_t k = starts_.at(level); k < starts_.at(level + 1); ++k) {
      for (std::size_t i = runs_[k].first; i < runs_[k].last; ++i) rows.push_back(i);
    }
    std::ranges::sort(rows);
    return rows;
  }

  /// All runs, level after level, and where each level starts among them.
  [[nodiscard]] std::span<const index_range> runs() const { return runs_; }
  [[nodiscard]] std::span<const std::size_t> starts() const { return starts_; }

 private:
  void sort_by_level(const std::vector<index_range>& runs, const std::vector<std::size_t>& level_of_run) {
    starts_.assign(runs.empty() ? 1 : std::ranges::max(level_of_run) + 2, 0);
    for (const std::size_t level : level_of_run) ++starts_[level + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<std::size_t> next = starts_;
    runs_.resize(runs.size());
    for (std::size_t k = 0; k < runs.size(); ++k) runs_[next[level_of_run[k]]++] = runs[k];
  }

  std::vector<index_range> runs_;
  std::vector<std::size_t> starts_;
};

}  // namespace lacuna::inline LACUNA_ABI
