// The steps of a dense LU factorisation, each on one thread. They halve their work until it is small, which
// turns nearly all of it into matrix products (Toledo, 1997). The caller holds a `blas_threads`.
#pragma once

#include <span>
#include <utility>

#include <lacuna/dense/product_kernel.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Exchanges rows k and `pivots[k]`, for each k of `steps` in turn.
template <number T>
void exchange_rows(dense_view<T> a, std::span<const local_index> pivots, index_range steps) {
  if (steps.empty()) return;
  const std::size_t down = a.layout() == order::row_major ? a.stride() : 1;
  const std::size_t next = (a.layout() == order::row_major ? 1 : a.stride()) * sizeof(T);
  for (std::size_t j = 0; j < a.cols(); ++j) {
    T* const column = &a(0, j);
    for (std::size_t k = steps.first; k < steps.last; ++k) {
      prefetch_ahead(column + pivots[k] * down, next);
      std::swap(column[k * down], column[pivots[k] * down]);
    }
  }
}

/// C -= A B.
template <number T>
void subtract_product(dense_view<const T> a, dense_view<const T> b, dense_view<T> c) {
  if (c.cols() == 1 && c.layout() == order::column_major)
    return a.apply_rows({0, a.rows()}, {T(-1), b.data(), T(1), c.data(), c.data()});
  uniform_product(T(-1), a, b, T(1), c);
}

/// Solves in place with the unit lower or else the upper triangle of a column-major `t`.
template <number T>
void solve_triangle(dense_view<const T> t, bool lower, dense_view<T> x) {
  const std::size_t n = t.rows();
  const index_range all{0, x.cols()};
  if (n == 0 || all.empty()) return;
  if (n > 16) {
    index_range first{0, round_up(n / 2, 16)};
    index_range second{first.last, n};
    if (!lower) std::swap(first, second);
    solve_triangle(t.block(first, first), lower, x.block(first, all));
    subtract_product<T>(t.block(second, first), x.block(first, all), x.block(second, all));
    return solve_triangle(t.block(second, second), lower, x.block(second, all));
  }
  if constexpr (blas_number<T>) {
    if (lower) return blas_solve(t, lower, x);
  }
  for (std::size_t j = 0; j < x.cols(); ++j) {
    for (std::size_t step = 0; step < n; ++step) {
      const std::size_t k = lower ? step : n - 1 - step;
      if (!lower) x(k, j) = x(k, j) / t(k, k);
      for (std::size_t i = lower ? k + 1 : 0; i < (lower ? n : k); ++i) x(i, j) -= times(t(i, k), x(k, j));
    }
  }
}

/// Brings the columns `cols` of `a` up to date with the factored columns `panel`.
template <number T>
void update_columns(dense_view<T> a, std::span<const local_index> pivots, index_range panel,
                    index_range cols) {
  const index_range below{panel.last, a.rows()};
  exchange_rows(a.block({0, a.rows()}, cols), pivots, panel);
  solve_triangle<T>(a.block(panel, panel), true, a.block(panel, cols));
  subtract_product<T>(a.block(below, panel), a.block(panel, cols), a.block(below, cols));
}

/// Factors the columns `panel` of a column-major `a`, from the diagonal down, and exchanges rows within them
/// alone. A column without a pivot is left as it is.
template <number T>
void factor_panel(dense_view<T> a, std::span<local_index> pivots, index_range panel) {
  if (panel.empty()) return;
  const std::size_t k = panel.first;
  if constexpr (lapack_number<T>) {
    if (panel.size() <= 16) {
      const auto own = pivots.subspan(k, panel.size());
      lapack_factor(a.block({k, a.rows()}, panel), own);
      for (local_index& row : own) row += to_local(k);
      return;
    }
  } else if (panel.size() == 1) {
    T* const column = &a(0, k);
    const T* const largest =
        std::ranges::max_element(column + k, column + a.rows(), std::less<>{}, magnitude<T>);
    pivots[k] = to_local(static_cast<std::size_t>(largest - column));
    std::swap(column[k], column[pivots[k]]);
    for (std::size_t i = k + 1; i < a.rows() && column[k] != T(0); ++i) column[i] = column[i] / column[k];
    return;
  }
  const index_range left{k, k + (panel.size() > 16 ? round_up(panel.size() / 2, 16) : panel.size() / 2)};
  const index_range right{left.last, panel.last};
  factor_panel(a, pivots, left);
  update_columns<T>(a, pivots, left, right);
  factor_panel(a, pivots, right);
  exchange_rows<T>(a.block({0, a.rows()}, left), pivots, right);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
