// The maximum-weight matching, which brings large entries onto the diagonal.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <lacuna/ordering/assignment.hpp>
#include <lacuna/ordering/equilibrate.hpp>

namespace lacuna::inline LACUNA_ABI {

/// An order of the columns, with scales for rows and columns. The rows keep their order.
struct matching : reordering {
  /// Whether the scales are the duals, which give the diagonal the magnitude 1 and no entry more. If those
  /// would overflow, the scales are those of `equilibrate`.
  bool has_dual_scales = true;
};

namespace detail {

/// Messages count rows and columns from `first`.
template <number T>
matching match_rows(const compressed_rows<T>& a, std::size_t threads, std::size_t first) {
  require_square(a.rows, a.cols, "a matching");
  const auto cost_of = [](auto size) { return -static_cast<double>(std::log2(size * 1.0)); };
  const auto costs =
      within_block(first, first, [&] { return measure_entries(a, threads, HUGE_VAL, cost_of); });
  const assignment best(a, costs, first);
  std::vector<local_index> order(best.column_of().begin(), best.column_of().end());

  // |a_ij| 2^(u_i + v_j) <= 1 holds for u - t and v + t as well, and this t keeps the largest of them least.
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  for (std::size_t i = 0; i < a.rows; ++i) {
    lowest = std::min({lowest, best.row_dual(i), -best.column_dual(i)});
    highest = std::max({highest, best.row_dual(i), -best.column_dual(i)});
  }
  if (highest - lowest > 2 * scale_exponent_limit<T>) {
    reordering plain = equilibrate_rows(a, false, threads);
    return {{std::move(plain.rows), scaled_order(std::move(order), plain.cols.scale())}, false};
  }
  const double t = (lowest + highest) / 2;
  std::vector<double> row_scale(a.rows);
  std::vector<double> col_scale(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    row_scale[i] = std::exp2(best.row_dual(i) - t);
    col_scale[i] = std::exp2(best.column_dual(i) + t);
  }
  return {{scaled_order({}, std::move(row_scale)), scaled_order(std::move(order), std::move(col_scale))}};
}

}  // namespace detail

/// The order of the columns that gives the diagonal the largest product of magnitudes. Stored zeros do not
/// count. Throws a `numeric_error`, naming a row or column, if every order leaves a zero on the diagonal.
template <sparse_matrix A>
[[nodiscard]] matching maximum_product_matching(const A& a) {
  return detail::match_rows(a.to_rows(), detail::threads_for(a), 0);
}

}  // namespace lacuna::inline LACUNA_ABI
