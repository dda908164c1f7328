// What the layouts of a triangle share. Each keeps T = D (I + S) as D^-1 and S, and so solves
// x_i = D_i^-1 b_i - S_i . x with one multiply-add between a row and the next.
//
// A layout solves its rows in groups, and has these members:
//   groups(), first_row(group)                  how it groups them
//   for_each_needed(group, visit)               the groups that one reads, in any order and repeated
//   solve(groups, b, x)                         the kernel
//   block_size(), inverse(row, k)               entry k of a row of D^-1 within its block
//   visit_row(row, visit)                       the entries of S
//   fill(compressed_rows, options)              new values
#pragma once

#include <type_traits>

#include <lacuna/sparse/matrix.hpp>
#include <lacuna/triangular/triangle.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The type that single values per row are kept in. 16 bits would save little there, and lack the range.
template <precision Precision>
using per_row_t = std::conditional_t<sixteen_bit<storage_t<Precision>>, float, storage_t<Precision>>;

/// Whether a number can be the inverse of another.
template <number T>
[[gnu::always_inline]] inline bool is_usable(const T& value) {
  return is_finite(value) && value != T(0);
}

/// Says why the diagonal entry of global row `row` has no inverse in `Stored`.
template <number Stored, number T>
[[noreturn, gnu::cold, gnu::noinline]] void fail_to_invert(T value, std::size_t row) {
  if (value == T(0)) fail<numeric_error>("row ", row, " has a zero on the diagonal");
  if (!is_finite(value)) fail<numeric_error>("row ", row, " has a diagonal entry that is not finite");
  fail<numeric_error>("row ", row, " has a diagonal entry of magnitude ", convert<double>(magnitude(value)),
                      ", whose inverse does not fit ", type_name<Stored>());
}

/// 1 / `value` for the diagonal of global row `row`, rounded to `Stored`.
template <number Stored, number T>
Stored invert_diagonal(const T& value, std::size_t row) {
  using wider = assembly_t<T, Stored>;
  const auto inverse = value == T(0) ? Stored(0) : convert<Stored>(wider(1) / convert<wider>(value));
  if (!is_usable(inverse)) fail_to_invert<Stored>(value, row);
  return inverse;
}

/// Rounds `N` consecutive values to their storage type.
template <std::size_t N, number T, storable Stored>
[[gnu::always_inline]] inline void store_rounded(const T* from, Stored* to) {
  if constexpr (number<Stored> && (std::same_as<T, Stored> || std::floating_point<real_t<T>>)) {
    pack<Stored, N>::load(from).store(to);
  } else {
    for (std::size_t k = 0; k < N; ++k) to[k] = convert<Stored>(from[k]);
  }
}

template <storable Stored>
bool all_finite(std::span<const Stored> values) {
  using readable = std::conditional_t<number<Stored>, Stored, float>;
  std::size_t k = 0;
  const auto run = [&]<std::size_t N>(pack<readable, N> zeros) {
    for (; k + N <= values.size(); k += N) zeros = zeros + readable(0) * zeros.load(values.data() + k);
    return is_finite(zeros.sum());
  };
  return run(pack<readable, 4 * register_lanes<readable>>{}) && run(pack<readable, 1>{});
}

/// Throws, naming the entry, if some groups of a layout hold a value that is not finite.
template <class Layout>
void require_finite(const Layout& layout, index_range groups) {
  const auto values = layout.values_of(groups);
  if (all_finite(values)) [[likely]]
    return;
  const std::size_t first = layout.shape().first_row;
  for (std::size_t i = layout.first_row(groups.first); i < layout.first_row(groups.last); ++i) {
    layout.visit_row(i, [&](std::size_t j, const auto& value) {
      if (is_finite(value)) return;
      fail<numeric_error>("entry ", position_text(first + i, first + j),
                          " of the triangle, divided by the diagonal, is not finite or overflows ",
                          type_name<typename decltype(values)::value_type>());
    });
  }
}

/// Calls `work(groups)` on threads, with a few thousand entries at a time.
template <class Layout>
void for_each_batch(const Layout& layout, std::size_t entries, std::size_t threads,
                    function_ref<void(index_range)> work) {
  const std::size_t batch = 1 + layout.groups() * 4096 / (entries + 1);
  for_each_share(layout.groups(), parts_for(entries, threads),
                 [&](std::size_t, index_range share) { for_each_piece(share, batch, work); });
}

/// Throws for an entry of `a` that a layout has no place for, unless it is dropped.
template <number T>
void require_dropped(const compressed_rows<T>& a, std::size_t i, std::size_t k,
                     const matrix_options& options) {
  if (!is_dropped(a.values[k], options)) throw outside_pattern(i, a.columns[k]);
}

/// `fill` for a layout of single entries, whose `visit_slots` walks a row from left to right.
template <precision Precision, class Layout, number T>
void fill_scaled_rows(Layout& layout, const compressed_rows<T>& a, const matrix_options& options) {
  using wider = assembly_t<T, compute_t<Precision>>;
  const triangle_shape shape = layout.shape();
  for_each_batch(layout, a.entries(), options.threads, [&](index_range groups) {
    for (std::size_t i = layout.first_row(groups.first); i < layout.first_row(groups.last); ++i) {
      const index_range row = needed_entries(a, shape.side, i);
      wider scale(1);
      if (shape.kind == stored_diagonal) {
        const std::size_t middle = shape.side == lower ? row.last : row.first - 1;
        const T diagonal = a.row(i).contains(middle) && a.columns[middle] == i ? a.values[middle] : T(0);
        layout.inverse_slot(i) = invert_diagonal<per_row_t<Precision>>(diagonal, shape.first_row + i);
        scale = wider(1) / convert<wider>(diagonal);
      }
      std::size_t k = row.first;
      layout.visit_slots(i, [&](std::size_t j, storage_t<Precision>& slot) {
        for (; k < row.last && a.columns[k] < j; ++k) require_dropped(a, i, k, options);
        const bool given = k < row.last && a.columns[k] == j;
        slot = convert<storage_t<Precision>>(given ? times(convert<wider>(a.values[k++]), scale) : wider(0));
      });
      for (; k < row.last; ++k) require_dropped(a, i, k, options);
    }
    require_finite(layout, groups);
  });
}

}  // namespace lacuna::inline LACUNA_ABI::detail
