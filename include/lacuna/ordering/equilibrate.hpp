// Equilibration by powers of two: Ruiz's iteration in the maximum norm, on the exponents alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include <lacuna/ordering/reordering.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// The built-in type that holds the magnitude of a `T`.
template <number T>
using plain_real = std::conditional_t<std::floating_point<real_t<T>>, real_t<T>, double>;

/// Scales stay between 2 to the minus this and to the plus this, where both `T` and `double` hold them.
template <number T>
inline constexpr int scale_exponent_limit =
    std::min(std::numeric_limits<plain_real<T>>::max_exponent, std::numeric_limits<double>::max_exponent) - 2;

/// `of(|a_ij|)` for each entry, and `for_zero` for the zeros. Throws for an entry that is not finite.
template <class Measure, number T, class Of>
buffer<Measure> measure_entries(const compressed_rows<T>& a, std::size_t threads, Measure for_zero, Of of) {
  buffer<Measure> out(a.entries());
  for_each_row_share(a, threads, 1, [&](std::size_t, index_range share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const auto size = convert<plain_real<T>>(magnitude(a.values[k]));
        if (!std::isfinite(size)) throw entry_error(i, a.columns[k], "is not finite");
        out[k] = size == 0 ? for_zero : of(size);
      }
    }
  });
  return out;
}

/// The exponent that stands for a zero: far below any other, whatever the scales add to it.
inline constexpr int no_exponent = -1'000'000;

/// Moves each shift half way to where its line's largest exponent is 0. Returns whether any moved.
inline bool halve_exponents(std::vector<int>& shifts, const std::vector<int>& largest, int limit) {
  bool moved = false;
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    if (largest[i] < no_exponent / 2) continue;
    const int shift = std::clamp(shifts[i] - ((largest[i] + 1) >> 1), -limit, limit);
    moved = std::exchange(shifts[i], shift) != shift || moved;
  }
  return moved;
}

/// After the first sweep no exponent is above 0 and the shifts only rise, so the iteration ends.
inline reordering balance_exponents(const sparsity& a, const buffer<int>& exponents, bool symmetric,
                                    int limit) {
  std::vector<int> row_shifts(a.rows);
  std::vector<int> col_shifts(a.cols);
  std::vector<int> row_largest;
  std::vector<int> own_col_largest;
  std::vector<int>& col_largest = symmetric ? row_largest : own_col_largest;
  for (bool moved = true; moved;) {
    row_largest.assign(a.rows, no_exponent);
    col_largest.assign(a.cols, no_exponent);
    for (std::size_t i = 0; i < a.rows; ++i) {
      int largest = no_exponent;
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const std::size_t j = a.columns[k];
        const int exponent = exponents[k] + row_shifts[i] + col_shifts[j];
        largest = std::max(largest, exponent);
        col_largest[j] = std::max(col_largest[j], exponent);
      }
      row_largest[i] = std::max(row_largest[i], largest);
    }
    moved = halve_exponents(row_shifts, row_largest, limit);
    moved = halve_exponents(col_shifts, col_largest, limit) || moved;
  }
  const auto powers = [](const std::vector<int>& shifts) {
    std::vector<double> scale(shifts.size());
    std::ranges::transform(shifts, scale.begin(), [](int shift) { return std::ldexp(1.0, shift); });
    return scaled_order({}, std::move(scale));
  };
  return {powers(row_shifts), powers(col_shifts)};
}

template <number T>
reordering equilibrate_rows(const compressed_rows<T>& a, bool symmetric, std::size_t threads) {
  const auto exponents = measure_entries(a, threads, no_exponent, [](auto size) { return std::ilogb(size); });
  return balance_exponents(a, exponents, symmetric, scale_exponent_limit<T>);
}

}  // namespace detail

/// Scales that bring the largest magnitude of every row and column into [1/2, 2). They are powers of two, so
/// they round nothing. A row or column of zeros keeps the scale 1.
template <sparse_matrix A>
[[nodiscard]] reordering equilibrate(const A& a) {
  return detail::equilibrate_rows(a.to_rows(), false, detail::threads_for(a));
}

/// The same with one scale for row i and column i, whose common largest magnitude comes into [1/2, 2).
template <sparse_matrix A>
[[nodiscard]] reordering equilibrate_symmetric(const A& a) {
  detail::require_square(a, "symmetric equilibration");
  return detail::equilibrate_rows(a.to_rows(), true, detail::threads_for(a));
}

}  // namespace lacuna::inline LACUNA_ABI
