// The two entries of a row that a triangle in a general format keeps out of that format.
#pragma once

#include <cstdint>

#include <lacuna/triangular/scaled_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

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
