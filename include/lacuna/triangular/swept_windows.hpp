// A triangle stored by rows that are sorted within windows, for patterns without structure.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <lacuna/triangular/scaled_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A group is a window of rows, whose part of x stays in the cache. They are sorted by their level within
/// the window and then by length, so that a row seldom waits for the one before and the end of its loop is
/// predicted. A sweep reads a value and 2 or 4 bytes per entry, and 6 bytes per row.
template <precision Precision>
class swept_windows {
  using T = compute_t<Precision>;
  using stored = storage_t<Precision>;
  static constexpr std::size_t window = 2048;
  static constexpr std::size_t cached_entries = 500'000;
  template <std::size_t N>
  using constant = std::integral_constant<std::size_t, N>;

 public:
  swept_windows(const sparsity& a, const triangle_shape& shape, const matrix_options& options)
      : shape_(shape),
        bases_(divide_up(a.rows, window)),
        row_at_(a.rows),
        place_of_(a.rows),
        starts_(a.rows + 1),
        inverses_(shape.kind == stored_diagonal ? a.rows : 0) {
    const auto for_each_window = [&](function_ref<void(std::size_t)> work) {
      for_each_share(groups(), parts_for(a.entries(), options.threads), [&](std::size_t, index_range share) {
        for (std::size_t w = share.first; w < share.last; ++w) work(w);
      });
    };
    std::atomic<bool> fits = true;
    for_each_window([&](std::size_t w) {
      if ((shape.side == lower ? sort_window<lower>(a, w) : sort_window<upper>(a, w)) > 0xffff) fits = false;
    });
    counts_to_offsets(starts_);
    values_.resize(starts_.back());
    if (values_.size() <= std::min(cached_entries, 7 * a.rows / 2) && a.rows >= 256) equals_.resize(a.rows);
    fits ? near_.resize(values_.size()) : far_.resize(values_.size());
    for_each_window([&](std::size_t w) {
      fits ? copy_columns(a, w, near_) : copy_columns(a, w, far_);
      if (!equals_.empty()) count_equals(w);
    });
  }

  template <number U>
  void fill(const compressed_rows<U>& a, const matrix_options& options) {
    fill_scaled_rows<Precision>(*this, a, options);
  }

  template <number V>
  void solve(index_range windows, const V* b, V* x) const {
    with_side(shape_.side, [&](auto side) {
      for (std::size_t step = 0; step < windows.size(); ++step) {
        const std::size_t w = swept(side, windows, step);
        far_.empty() ? sweep<side>(w, near_.data(), b, x) : sweep<side>(w, far_.data(), b, x);
      }
    });
  }

  template <class Visit>
  void visit_row(std::size_t i, const Visit& visit) const {
    for_each_place(i, [&](std::size_t j, std::size_t k) { visit(j, convert<T>(values_[k])); });
  }
  template <class Visit>
  void visit_slots(std::size_t i, const Visit& visit) {
    for_each_place(i, [&](std::size_t j, std::size_t k) { visit(j, values_[k]); });
  }

  /// The values of row `i`, from left to right.
  std::span<stored> slots(std::size_t i) {
    return {values_.data() + starts_[place(i)], values_.data() + starts_[place(i) + 1]};
  }

  template <class Visit>
  void for_each_needed(std::size_t w, const Visit& visit) const {
    for (std::size_t k = starts_[first_row(w)], end = starts_[first_row(w + 1)]; k < end; ++k)
      visit(column(w, k) / window);
  }

  [[nodiscard]] const triangle_shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t groups() const { return bases_.size(); }
  [[nodiscard]] std::size_t first_row(std::size_t w) const { return std::min(w * window, row_at_.size()); }
  [[nodiscard]] static std::size_t block_size() { return 1; }

  [[nodiscard]] T inverse(std::size_t i, std::size_t /*k*/) const { return convert<T>(inverses_[place(i)]); }
  [[nodiscard]] bool has_inverse() const { return !inverses_.empty(); }
  per_row_t<Precision>& inverse_slot(std::size_t i) { return inverses_[place(i)]; }

  [[nodiscard]] std::span<const stored> values_of(index_range windows) const {
    return {values_.data() + starts_[first_row(windows.first)],
            values_.data() + starts_[first_row(windows.last)]};
  }

  [[nodiscard]] std::size_t bytes() const {
    return bytes_of(bases_, row_at_, place_of_, equals_, starts_, near_, far_, values_, inverses_);
  }
  [[nodiscard]] std::string describe() const {
    return text("sell: ", far_.empty() ? 16 : 32, "-bit columns");
  }

 private:
  [[nodiscard]] index_range rows_of(std::size_t w) const { return {first_row(w), first_row(w + 1)}; }
  [[nodiscard]] std::size_t place(std::size_t i) const { return i - i % window + place_of_[i]; }
  [[nodiscard]] std::size_t column(std::size_t w, std::size_t k) const {
    return bases_[w] + (far_.empty() ? near_[k] : far_[k]);
  }

  template <class Visit>
  void for_each_place(std::size_t i, const Visit& visit) const {
    for (std::size_t k = starts_[place(i)], end = starts_[place(i) + 1]; k < end; ++k)
      visit(column(i / window, k), k);
  }

  /// Leaves the rows' lengths in `starts_`, and returns how far the window's columns reach past its base.
  template <triangle Side>
  std::size_t sort_window(const sparsity& a, std::size_t w) {
    const index_range rows = rows_of(w);
    const std::size_t size = rows.size();
    std::array<local_index, window + 1> keys;  // at first the levels; the last stands for other windows
    std::array<local_index, window> lengths;
    keys[size] = 0;
    const local_index* const columns = a.columns.data();
    index_range used{rows.first, rows.first};
    local_index levels = 0;
    local_index longest = 0;
    for (std::size_t step = 0; step < size; ++step) {
      const std::size_t i = swept(Side, rows, step);
      const index_range row = a.row(i);
      local_index level = 0;
      local_index length = 0;
      for (; length < row.size(); ++length) {
        const std::size_t j = columns[swept(Side, row, length)];
        if (Side == lower ? j >= i : j <= i) break;
        level = std::max(level, keys[std::min(j - rows.first, size)]);
      }
      levels = std::max(levels, keys[i - rows.first] = level + 1);
      longest = std::max(longest, lengths[i - rows.first] = length);
      if (Side == lower && length != 0) used.first = std::min<std::size_t>(used.first, columns[row.first]);
      if (Side == upper && length != 0) used.last = std::max<std::size_t>(used.last, columns[row.last - 1]);
    }
    // Lengths are told apart as far as the counters stay about as few as the rows.
    const local_index classes = std::min({longest + 1, local_index{32}, to_local(4 * size / levels)});
    std::vector<local_index> next(levels * classes + 1);
    for (std::size_t r = 0; r < size; ++r) {
      keys[r] = (keys[r] - 1) * classes + std::min(lengths[r], classes - 1);
      ++next[keys[r] + 1];
    }
    counts_to_offsets(next);
    for (std::size_t step = 0; step < size; ++step) {
      const std::size_t r = swept(Side, {0, size}, step);
      const std::size_t at = swept(Side, rows, next[keys[r]]++);
      row_at_[at] = static_cast<std::uint16_t>(r);
      place_of_[rows.first + r] = static_cast<std::uint16_t>(at - rows.first);
      starts_[at + 1] = lengths[r];
    }
    bases_[w] = used.first;
    return std::max(used.last, rows.last - 1) - used.first;
  }

  // In the sorted order, in which the lengths can be predicted.
  template <class Index>
  void copy_columns(const sparsity& a, std::size_t w, buffer<Index>& all) {
    const index_range rows = rows_of(w);
    const local_index* const edges = a.offsets.data() + rows.first + (shape_.side == lower ? 0 : 1);
    const std::size_t base = bases_[w];
    Index* to = all.data() + starts_[rows.first];
    for (std::size_t at = rows.first; at < rows.last; ++at) {
      const std::size_t length = starts_[at + 1] - starts_[at];
      const local_index* const from =
          a.columns.data() + edges[row_at_[at]] - (shape_.side == lower ? 0 : length);
      transform_n(from, length, to, [base](local_index j) { return static_cast<Index>(j - base); });
      to += length;
    }
  }

  void count_equals(std::size_t w) {
    const index_range rows = rows_of(w);
    std::size_t length = SIZE_MAX;
    std::uint16_t count = 0;
    for (std::size_t step = rows.size(); step-- != 0;) {
      const std::size_t at = swept(shape_.side, rows, step);
      const std::size_t own = starts_[at + 1] - starts_[at];
      equals_[at] = count = std::exchange(length, own) == own ? count + 1 : 1;
    }
  }

  // sum - values . x, where the nearest columns come last, since their x is the last to be known.
  template <triangle Side, class Index, number V, class Length>
  [[gnu::always_inline]] static T subtract_row(T sum, const Index* columns, const stored* values,
                                               Length length, const V* x) {
    const index_range row{0, length};
    const auto term = [&](std::size_t done) __attribute__((always_inline)) {
      const std::size_t k = swept(Side, row, done);
      return times(pack<T, 1>::load(values + k).value, convert<T>(x[columns[k]]));
    };
    std::size_t done = 0;
    if constexpr (std::same_as<V, T> && std::integral<Length>) {
      if (length >= 12) {
        done = length / 4 * 4 - 4;
        const std::size_t far = Side == lower ? 0 : length - done;
        sum -= row_sum<false>(columns + far, values + far, done, x);
      }
    }
    if ((length & 1U) != 0) sum -= term(done++);
    if ((length & 2U) != 0) {
      sum = sum - term(done) - term(done + 1);
      done += 2;
    }
    for (; done < length; done += 4)
      sum = sum - (term(done) + term(done + 1) + term(done + 2)) - term(done + 3);
    return sum;
  }

  template <triangle Side, class Index, number V>
  [[gnu::noinline]] void sweep(std::size_t w, const Index* columns, const V* b, V* x) const {
    const index_range rows = rows_of(w);
    const stored* const values = values_.data();
    const auto* const inverses = has_inverse() ? inverses_.data() : nullptr;
    const local_index* const starts = starts_.data();
    const std::uint16_t* const row_at = row_at_.data();
    const V* const known = x + bases_[w];
    const auto solve_row = [&](std::size_t at, std::size_t first, auto length)
        __attribute__((always_inline)) {
      const std::size_t i = rows.first + row_at[at];
      T sum = convert<T>(b[i]);
      if (inverses != nullptr) sum = times(sum, convert<T>(inverses[at]));
      x[i] = convert<V>(subtract_row<Side>(sum, columns + first, values + first, length, known));
    };
    const bool is_far = values_.size() > cached_entries;
    for (std::size_t step = 0; equals_.empty() && step < rows.size(); ++step) {
      const std::size_t at = swept(Side, rows, step);
      if (is_far) prefetch_ahead<2 * cache_line>(values + starts[at], onwards(Side, matrix_lookahead / 2));
      if (is_far && step % 8 == 0) {
        prefetch_ahead(b + at, onwards(Side, window * sizeof(V)));
        prefetch_ahead(x + at, onwards(Side, window * sizeof(V)));
      }
      solve_row(at, starts[at], std::size_t{starts[at + 1] - starts[at]});
    }
    // Short rows come in batches of equal length, and then need no loop or test of their own.
    for (std::size_t at = swept(Side, rows, 0); !equals_.empty() && rows.contains(at);) {
      const auto solve_batch = [&](auto length) __attribute__((always_inline)) {
        for (std::size_t k = starts[at], left = equals_[at]; left != 0;
             --left, at += onwards(Side, 1), k += onwards(Side, length))
          solve_row(at, k, length);
      };
      const std::size_t length = starts[at + 1] - starts[at];
      if (length > 3) {
        solve_batch(length);
      } else if (length > 1) {
        length == 2 ? solve_batch(constant<2>{}) : solve_batch(constant<3>{});
      } else {
        length == 1 ? solve_batch(constant<1>{}) : solve_batch(constant<0>{});
      }
    }
  }

  triangle_shape shape_;
  std::vector<std::size_t> bases_;  // that each window's columns count from
  buffer<std::uint16_t> row_at_;
  buffer<std::uint16_t> place_of_;
  buffer<std::uint16_t> equals_;  // for short rows: how many from each place on have its length
  buffer<local_index> starts_;
  buffer<std::uint16_t> near_;
  buffer<local_index> far_;
  buffer<stored> values_;
  buffer<per_row_t<Precision>> inverses_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
