// The sparse assignment problem, solved by shortest augmenting paths (Duff and Koster, 2001).
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Gives each row a column of its own, at the least total cost. An infinite cost is no entry.
///
/// The duals keep c_ij - u_i - v_j >= 0, with equality on the matched entries. A search touches only the
/// columns that are nearer than the best free one so far, and resets only those.
class assignment {
 public:
  /// Throws if no assignment exists. The message counts rows and columns from `first`.
  assignment(const sparsity& a, const buffer<double>& costs, std::size_t first)
      : a_(&a), costs_(costs.data()), first_(first), columns_(a.cols, column{}), column_of_(a.rows, none) {
    start_duals();
    for (const local_index row : match_tight_entries()) augment(row);
  }

  [[nodiscard]] std::span<const local_index> column_of() const { return column_of_; }
  [[nodiscard]] double row_dual(std::size_t i) const { return columns_[column_of_[i]].row_dual(); }
  [[nodiscard]] double column_dual(std::size_t j) const { return columns_[j].dual; }

 private:
  static constexpr local_index none = ~local_index{0};

  struct column {
    double dual = HUGE_VAL;
    double distance = HUGE_VAL;
    double matched_cost = 0;
    local_index row = none;
    local_index reached_from = none;

    [[nodiscard]] double row_dual() const { return matched_cost - dual; }
  };

  // u_i is the least cost of its row, and v_j the least of what that leaves in its column.
  void start_duals() {
    for (std::size_t i = 0; i < a_->rows; ++i) {
      const index_range row = a_->row(i);
      const double least = row.empty() ? HUGE_VAL : *std::min_element(costs_ + row.first, costs_ + row.last);
      if (least == HUGE_VAL) fail_singular(text("row ", first_ + i, " has no non-zero entry"));
      for (std::size_t k = row.first; k < row.last; ++k) {
        double& dual = columns_[a_->columns[k]].dual;
        dual = std::min(dual, costs_[k] - least);
      }
    }
    for (std::size_t j = 0; j < a_->cols; ++j) {
      if (columns_[j].dual == HUGE_VAL) fail_singular(text("column ", first_ + j, " has no non-zero entry"));
    }
  }

  [[nodiscard]] double least_reduced(std::size_t i) const {
    double least = HUGE_VAL;
    for (std::size_t k = a_->offsets[i]; k < a_->offsets[i + 1]; ++k)
      least = std::min(least, costs_[k] - columns_[a_->columns[k]].dual);
    return least;
  }

  // Diagonal entries go first, so that a tie moves no column. Returns the rows that are left.
  std::vector<local_index> match_tight_entries() {
    const auto take_any = [&](std::size_t i, index_range entries) {
      const double least = least_reduced(i);
      for (std::size_t k = entries.first; k < entries.last; ++k) {
        const column& c = columns_[a_->columns[k]];
        if (c.row == none && costs_[k] - c.dual <= least) return match(i, k);
      }
    };
    for (std::size_t i = 0; i < a_->rows; ++i) {
      if (const auto k = a_->find(i, i)) take_any(i, {*k, *k + 1});
    }
    std::vector<local_index> left;
    for (std::size_t i = 0; i < a_->rows; ++i) {
      if (column_of_[i] == none) take_any(i, a_->row(i));
      if (column_of_[i] == none) left.push_back(to_local(i));
    }
    return left;
  }

  void match(std::size_t i, std::size_t entry) {
    column& c = columns_[column_of_[i] = a_->columns[entry]];
    c.row = to_local(i);
    c.matched_cost = costs_[entry];
  }

  // Dijkstra's search from a free row, over the reduced costs, to the nearest free column.
  void augment(local_index start) {
    shortest_ = HUGE_VAL;
    reach_from(start, 0, least_reduced(start));
    for (local_index j = nearest(); j != none; j = nearest())
      reach_from(columns_[j].row, columns_[j].distance, columns_[j].row_dual());
    if (shortest_ == HUGE_VAL) {
      fail_singular(text("row ", first_ + start, " is one of ", touched_.size() + 1,
                         " rows whose non-zero entries lie in only ", touched_.size(),
                         touched_.size() == 1 ? " column" : " columns"));
    }
    for (local_index j = end_; j != none;) {
      const local_index i = columns_[j].reached_from;
      const local_index before = column_of_[i];
      match(i, a_->lower_bound(i, j));
      j = before;
    }
    for (const local_index j : touched_) {
      column& c = columns_[j];
      c.dual -= std::max(0.0, shortest_ - std::exchange(c.distance, HUGE_VAL));
    }
    touched_.clear();
    heap_.clear();
    level_.clear();
    level_next_ = 0;
  }

  void reach_from(local_index i, double distance, double row_dual) {
    for (std::size_t k = a_->offsets[i]; k < a_->offsets[i + 1]; ++k) {
      const local_index j = a_->columns[k];
      column& c = columns_[j];
      const double further = distance + std::max(0.0, costs_[k] - c.dual - row_dual);
      if (further >= std::min(shortest_, c.distance)) continue;
      if (std::exchange(c.distance, further) == HUGE_VAL) touched_.push_back(j);
      c.reached_from = i;
      if (c.row == none) {
        shortest_ = further;
        end_ = j;
      } else if (further == distance) {
        level_.push_back(j);
      } else {
        heap_.emplace_back(further, j);
        std::ranges::push_heap(heap_, std::greater{});
      }
    }
  }

  // The next column to search from, or `none` once all that are left are too far.
  local_index nearest() {
    if (level_next_ < level_.size()) {
      const local_index j = level_[level_next_++];
      return columns_[j].distance < shortest_ ? j : none;
    }
    while (!heap_.empty() && heap_.front().first < shortest_) {
      std::ranges::pop_heap(heap_, std::greater{});
      const auto [distance, j] = heap_.back();
      heap_.pop_back();
      if (distance == columns_[j].distance) return j;
    }
    return none;
  }

  [[noreturn]] static void fail_singular(const std::string& cause) {
    fail<numeric_error>("the matrix is structurally singular: ", cause);
  }

  const sparsity* a_;
  const double* costs_;
  std::size_t first_;
  buffer<column> columns_;
  buffer<local_index> column_of_;

  double shortest_ = HUGE_VAL;  // the distance of `end_`, the nearest free column so far
  local_index end_ = none;
  std::vector<local_index> touched_;
  std::vector<std::pair<double, local_index>> heap_;
  std::vector<local_index> level_;  // columns as near as the nearest, which need no heap
  std::size_t level_next_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
