// Gaussian elimination by rows that drops small entries and exchanges columns (Saad's ILUTP).
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <vector>

#include <lacuna/ordering/reordering.hpp>
#include <lacuna/precond/factorisation.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Starts from the order of `columns`. Their scales only weigh the sizes that decide on dropping and
/// pivoting, so A itself is never scaled. An entry of L is weighed before the division by its pivot, as
/// that is the error in L U if it is dropped; the scale of a row then has no effect.
template <number T>
class threshold_elimination {
  using real = real_t<T>;

 public:
  threshold_elimination(const compressed_rows<T>& a, const scaled_order& columns,
                        const factor_options& options, std::size_t first_row)
      : a_(&a),
        options_(options),
        first_row_(first_row),
        order_(columns.order().begin(), columns.order().end()),
        slots_(a.rows),
        pivot_at_(a.rows),
        touched_(a.rows + 1),
        lu_{{.rows = a.rows, .cols = a.cols}} {
    for (std::size_t k = 0; k < a.rows; ++k)
      slots_[order_[k]] = {T(0), convert<real>(columns.scale()[order_[k]]), real(0), to_local(k), no_row};
    lu_.offsets.reserve(a.rows + 1);
    // Pages that stay untouched cost nothing, while growing would touch all twice.
    const auto room = static_cast<std::size_t>(std::min(options.max_fill, 8.0) + 1) * a.entries();
    lu_.columns.reserve(room);
    lu_.values.reserve(room);
  }

  lu_factors<T> factors() && {
    for (row_ = 0; row_ < a_->rows; ++row_) {
      const real row_size = largest_in_row();
      negligible_ = convert<real>(options_.drop_tolerance) * row_size;
      eliminate();
      store_largest();
      clear_left();
      take_pivot(row_size);
      for (const local_index j : touched()) {
        consider(j, slots_[j].value);
        slots_[j].value = T(0);
      }
      store_largest();
      require_local_entries(lu_.columns.size());
      lu_.offsets.push_back(to_local(lu_.columns.size()));
    }
    if (std::ranges::is_sorted(order_)) {
      order_.clear();
    } else {
      for (local_index& j : lu_.columns) j = slots_[j].place;
    }
    sort_columns(lu_, options_.threads);
    return {std::move(lu_), 1, std::move(order_)};
  }

 private:
  static constexpr local_index no_row = ~local_index{0};

  // All that is known of one column of A, side by side.
  struct slot {
    T value;  // in the current row, and 0 between rows
    real weight;
    real alert;  // the weight if the column is left of the pivot and not yet on the heap, else 0
    local_index place;
    local_index row;  // the last one that touched it
  };

  struct candidate {
    T value;
    real size;
    local_index column;
  };

  [[nodiscard]] real size_of(local_index j) const { return magnitude(slots_[j].value) * slots_[j].weight; }

  [[nodiscard]] std::span<const local_index> touched() const { return {touched_.data(), touched_count_}; }

  [[nodiscard]] real largest_in_row() const {
    real largest(0);
    for (std::size_t k = a_->offsets[row_]; k < a_->offsets[row_ + 1]; ++k)
      largest = std::max(largest, magnitude(a_->values[k]) * slots_[a_->columns[k]].weight);
    return largest;
  }

  // Most fill stays negligible, so a column goes on the heap only once it is not. That is the only branch.
  void add_row(const T& factor, const compressed_rows<T>& from, index_range entries) {
    const local_index* const columns = from.columns.data();
    const T* const values = from.values.data();
    slot* const slots = slots_.data();
    local_index* const list = touched_.data();
    const local_index row = row_;
    const real negligible = negligible_;
    std::size_t count = touched_count_;
    for (std::size_t k = entries.first; k < entries.last; ++k) {
      slot& s = slots[list[count] = columns[k]];
      count += static_cast<std::size_t>(std::exchange(s.row, row) != row);
      s.value += times(factor, values[k]);
      if (negligible < magnitude(s.value) * s.alert) [[unlikely]] {
        s.alert = real(0);
        heap_.push_back(s.place);
        std::ranges::push_heap(heap_, std::greater{});
      }
    }
    touched_count_ = count;
  }

  void eliminate() {
    touched_count_ = 0;
    add_row(T(1), *a_, a_->row(row_));
    while (!heap_.empty()) {
      std::ranges::pop_heap(heap_, std::greater{});
      const std::size_t above = heap_.back();
      heap_.pop_back();
      slot& s = slots_[order_[above]];
      const T factor = s.value / lu_.values[pivot_at_[above]];
      const bool kept = consider(order_[above], factor);
      s.value = T(0);
      s.alert = s.weight;
      if (kept) add_row(-factor, lu_, {pivot_at_[above] + std::size_t{1}, lu_.offsets[above + 1]});
    }
  }

  // Drops what stayed negligible left of the pivot, so that only the other columns are `touched`.
  void clear_left() {
    std::size_t count = 0;
    real dropped(0);
    for (const local_index j : touched()) {
      const bool is_left = slots_[j].place < row_;
      dropped += magnitude(slots_[j].value) * slots_[j].alert;
      slots_[j].value = times(slots_[j].value, T(is_left ? 0 : 1));
      touched_[count] = j;
      count += static_cast<std::size_t>(!is_left);
    }
    touched_count_ = count;
    note_dropped(dropped);
  }

  void note_dropped(const real& size) {
    if (!is_finite(size))
      fail<numeric_error>("ilut met a value that is not finite in row ", first_row_ + row_);
    has_dropped_ = has_dropped_ || real(0) < size;
  }

  // Column `j` becomes a candidate with `value`, unless it is negligible.
  bool consider(local_index j, const T& value) {
    const real size = size_of(j);
    const bool kept = negligible_ < size && is_finite(size);
    kept ? kept_.push_back({value, size, j}) : note_dropped(size);
    return kept;
  }

  // Exchanges can take all of a row's columns away, while the fill that would replace them was dropped.
  // That says nothing about A, so such a row gets a pivot of its own size.
  void take_pivot(const real& row_size) {
    local_index best = order_[row_];
    if (touched().empty() && has_dropped_) slots_[best].value = convert<T>(row_size / slots_[best].weight);
    const real own = size_of(best);
    real largest = own;
    for (const local_index j : touched()) {
      if (const real size = size_of(j); largest < size) std::tie(largest, best) = std::pair(size, j);
    }
    if (own < convert<real>(options_.pivot_threshold) * largest) {
      std::swap(slots_[best].place, slots_[order_[row_]].place);
      std::swap(order_[row_], order_[slots_[order_[row_]].place]);
    }
    slot& pivot = slots_[order_[row_]];
    require_pivot("ilut", pivot.value, first_row_ + row_);
    pivot.alert = pivot.weight;
    pivot_at_[row_] = to_local(lu_.columns.size());
    lu_.columns.push_back(order_[row_]);
    lu_.values.push_back(std::exchange(pivot.value, T(0)));
  }

  // A row's allowance goes by its own length in A or by the mean, whichever is more.
  void store_largest() {
    const double length = std::max(static_cast<double>(a_->row(row_).size()),
                                   static_cast<double>(a_->entries()) / static_cast<double>(a_->rows));
    const double allowed = std::ceil(options_.max_fill * length / 2);
    if (static_cast<double>(kept_.size()) > allowed) {
      const auto end = kept_.begin() + static_cast<std::ptrdiff_t>(allowed);
      std::nth_element(kept_.begin(), end, kept_.end(), [](const candidate& x, const candidate& y) {
        return y.size < x.size || (x.size == y.size && x.column < y.column);
      });
      kept_.erase(end, kept_.end());
      has_dropped_ = true;
    }
    for (const candidate& c : kept_) {
      lu_.columns.push_back(c.column);
      lu_.values.push_back(c.value);
    }
    kept_.clear();
  }

  const compressed_rows<T>* a_;
  factor_options options_;
  std::size_t first_row_;
  buffer<local_index> order_;
  buffer<slot> slots_;
  buffer<local_index> pivot_at_;
  buffer<local_index> touched_;
  compressed_rows<T> lu_;  // by the columns of A, and unsorted, until the end
  bool has_dropped_ = false;

  local_index row_ = 0;
  real negligible_ = real(0);
  std::size_t touched_count_ = 0;
  std::vector<local_index> heap_;  // the places that are left to eliminate
  std::vector<candidate> kept_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
