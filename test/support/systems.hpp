// Linear systems for the solvers' tests, and plain measures of how well one was solved.
#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <initializer_list>
#include <vector>

#include "support/random_matrices.hpp"

namespace support {

/// The methods that need no preconditioner to converge.
inline constexpr std::array krylov_methods{"cg",        "delayed_cg", "pipelined_cg", "minres",
                                           "chebyshev", "gmres",      "fgmres",       "bicg",
                                           "bicgstab",  "lsqr",       "gmres_refine"};

/// The type that references compute in. It holds a value of any other.
using wide = std::complex<long double>;
using wide_vector = std::vector<wide>;

template <class T>
wide widened(const T& value) {
  return lacuna::detail::convert<wide>(value);
}

/// A real `T` takes the real part.
template <class T>
T narrowed(const wide& value) {
  if constexpr (lacuna::complex_number<T>) {
    return lacuna::detail::convert<T>(value);
  } else {
    return T(static_cast<std::conditional_t<std::floating_point<T>, T, double>>(value.real()));
  }
}

template <class T>
wide_vector widened(const std::vector<T>& values) {
  wide_vector out(values.size());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = widened(values[i]);
  return out;
}

template <class T>
std::vector<T> narrowed(const wide_vector& values) {
  std::vector<T> out(values.size());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = narrowed<T>(values[i]);
  return out;
}

template <class T>
lacuna::triplets<T> narrowed(const lacuna::triplets<wide>& entries) {
  lacuna::triplets<T> out(entries.rows(), entries.cols());
  for (const auto& t : entries) out.add(t.row, t.col, narrowed<T>(t.value));
  return out;
}

/// A small matrix, written out. Its zeros are not stored.
inline lacuna::triplets<double> written(std::initializer_list<std::vector<double>> rows) {
  lacuna::triplets<double> out(rows.size(), rows.begin()->size());
  for (std::size_t i = 0; i < out.rows(); ++i) {
    for (std::size_t j = 0; j < out.cols(); ++j) {
      if (rows.begin()[i][j] != 0) out.add(i, j, rows.begin()[i][j]);
    }
  }
  return out;
}

template <class T>
lacuna::triplets<T> scaled(const lacuna::triplets<T>& entries, double factor) {
  lacuna::triplets<T> out(entries.rows(), entries.cols());
  for (const auto& t : entries) out.add(t.row, t.col, T(factor) * t.value);
  return out;
}

/// Values on a square pattern, with a diagonal that outweighs the rest of its row. `float` holds them all.
inline lacuna::triplets<wide> dominant(const pattern& shape, bool complex, values kind = values::general,
                                       std::uint64_t seed = 1) {
  lacuna::triplets<wide> out(shape.rows, shape.cols);
  wide_vector diagonal(shape.rows, wide(1, complex && kind == values::general ? 2 : 0));
  for (const auto& t : with_values<wide>(shape, kind, seed)) {
    if (t.row == t.col) continue;
    const wide value = complex ? t.value : t.value.real();
    out.add(t.row, t.col, value);
    diagonal[t.row] += std::ceil(std::abs(value));
  }
  for (std::size_t i = 0; i < shape.rows; ++i) out.add(i, i, diagonal[i]);
  return out;
}

inline wide_vector right_hand_side(std::size_t size, bool complex, std::uint64_t seed = 1) {
  return complex ? exact_vector<wide>(size, seed) : widened(exact_vector<double>(size, seed));
}

/// A x, for triplets that only add.
template <class T>
wide_vector product_of(const lacuna::triplets<T>& a, const wide_vector& x) {
  wide_vector y(a.rows());
  for (const auto& t : a) y[t.row] += widened(t.value) * x[t.col];
  return y;
}

/// ||x - reference|| / ||reference||, or 0 if they are equal.
inline double relative_distance(const wide_vector& x, const wide_vector& reference) {
  long double gap = x.size() == reference.size() ? 0 : NAN;
  long double size = 0;
  for (std::size_t i = 0; i < std::min(x.size(), reference.size()); ++i) {
    gap += std::norm(x[i] - reference[i]);
    size += std::norm(reference[i]);
  }
  return gap == 0 ? 0 : static_cast<double>(std::sqrt(gap / size));
}

/// ||b - A x|| / ||b||.
template <class T>
double relative_residual(const lacuna::triplets<T>& a, const std::vector<T>& b, const std::vector<T>& x) {
  return relative_distance(product_of(a, widened(x)), widened(b));
}

inline bool all_finite(const std::vector<double>& x) {
  return std::ranges::all_of(x, [](double value) { return std::isfinite(value); });
}

}  // namespace support
