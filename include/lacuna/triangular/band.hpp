// The two entries of a row that a triangular solve keeps out of its format.
#pragma once

#include <type_traits>
#include <vector>

#include <lacuna/sparse/matrix.hpp>
#include <lacuna/triangular/triangle.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The type that single values per row are kept in. 16 bits would save little there, and lack the range.
template <precision Precision>
using per_row_t = std::conditional_t<sixteen_bit<storage_t<Precision>>, float, storage_t<Precision>>;

/// 1 / `value` for the diagonal of global row `row`, rounded to `Stored`.
template <number Stored, number T>
Stored invert_diagonal(const T& value, std::size_t row) {
  if (value == T(0)) fail<numeric_error>("row ", row, " has a zero on the diagonal");
  if (!is_finite(value)) fail<numeric_error>("row ", row, " has a diagonal entry that is not finite");
  using wider = assembly_t<T, Stored>;
  const auto inverse = convert<Stored>(wider(1) / convert<wider>(value));
  if (!is_finite(inverse) || inverse == Stored(0)) {
    fail<numeric_error>("row ", row, " has a diagonal entry of magnitude ", convert<double>(magnitude(value)),
                        ", whose inverse does not fit ", type_name<Stored>());
  }
  return inverse;
}

/// Each row's inverted diagonal, and its entry in the column of the row solved just before. That entry
/// multiplies a value that is still in a register, so a row waits one multiply-add for its predecessor
/// and not for a store and a load as well.
template <number Stored>
struct band {
  buffer<Stored> inverse;  // empty for a unit diagonal
  buffer<Stored> adjacent;
  buffer<std::uint8_t> has_adjacent;
  bool quotients_fit = true;  // whether every adjacent * inverse is well within the range of numbers

  /// With `before`, these are new values on its pattern.
  template <number T>
  band(const compressed_rows<T>& a, triangle side, diagonal_kind kind, std::size_t first_row,
       const matrix_options& options, const band* before = nullptr)
      : inverse(kind == unit_diagonal ? 0 : a.rows), adjacent(a.rows), has_adjacent(a.rows) {
    for_each_row_share(a, options.threads, 1, [&](std::size_t, index_range rows) {
      for (std::size_t i = rows.first; i < rows.last; ++i) {
        const std::size_t middle = a.lower_bound(i, i);
        const bool has_diagonal = holds(a, middle, i, i);
        if (kind == stored_diagonal)
          inverse[i] = invert_diagonal<Stored>(has_diagonal ? a.values[middle] : T(0), first_row + i);
        const std::size_t k = side == lower ? middle - 1 : middle + (has_diagonal ? 1 : 0);
        take_adjacent(a, k, i, predecessor(side, i), options, before);
      }
    });
    for (std::size_t i = 0; i < inverse.size(); ++i) {
      const Stored quotient = times(adjacent[i], inverse[i]);
      quotients_fit &= is_safe_square(real(times(conjugate(quotient), quotient))) || adjacent[i] == Stored(0);
    }
  }

 private:
  /// Whether position `k` is that of entry (`i`, `j`).
  static bool holds(const sparsity& a, std::size_t k, std::size_t i, std::size_t j) {
    return a.row(i).contains(k) && a.columns[k] == j;
  }

  template <number T>
  void take_adjacent(const compressed_rows<T>& a, std::size_t k, std::size_t i, std::size_t j,
                     const matrix_options& options, const band* before) {
    const bool had = before != nullptr && before->has_adjacent[i] != 0;
    const bool has = holds(a, k, i, j) && (had || !is_dropped(a.values[k], options));
    if (has && !had && before != nullptr) throw outside_pattern(i, j);
    has_adjacent[i] = has || had ? 1 : 0;
    adjacent[i] = has ? narrow_entry<Stored>(a, k, 1) : Stored(0);
  }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
