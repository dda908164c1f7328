// The smoothers of multigrid: x += w M^-1 (b - A x), for a few weights w.
#pragma once

#include <atomic>
#include <cmath>
#include <numbers>
#include <vector>

#include <lacuna/precond/local_solver.hpp>
#include <lacuna/sparse/row_algebra.hpp>
#include <lacuna/triangular/dense_block.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The inverse of a small matrix. Its diagonal first grows by a few roundings of `T`, so that a singular
/// matrix gets one that leaves the null space at about the size of the solution.
template <number T>
class dense_inverse {
 public:
  explicit dense_inverse(const compressed_rows<T>& a) : values_(a.rows * a.rows, T(0)) {
    const auto growth = convert<real_t<T>>(sizeof(real_t<T>) < sizeof(double) ? 1e-5 : 1e-12);
    for (std::size_t i = 0; i < a.rows; ++i) {
      real_t<T> size(0);
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
        size = std::max(size, magnitude(values_[i * a.rows + a.columns[k]] = a.values[k]));
      T& middle = values_[i * a.rows + i];
      middle += size == real_t<T>(0) ? T(1) : T(real(middle) < real_t<T>(0) ? -growth * size : growth * size);
    }
    if (invert_block(values_.data(), a.rows) != a.rows)
      fail<numeric_error>("amg's coarsest level has no inverse");
  }

  /// r is not z.
  void apply(std::span<const T> r, std::span<T> z) const {
    for (std::size_t i = 0; i < r.size(); ++i) {
      T sum(0);
      for (std::size_t j = 0; j < r.size(); ++j) sum += times(values_[i * r.size() + j], r[j]);
      z[i] = sum;
    }
  }

 private:
  std::vector<T> values_;
};

/// One process's M: the diagonal, or else any preconditioner.
template <number T>
struct smoother {
  buffer<T> inverse_diagonal = {};
  any_preconditioner<T> other = {};
  std::vector<double> weights = {1};

  /// z = weight M^-1 r. r is not z.
  void apply(double weight, std::span<const T> r, std::span<T> z, std::size_t threads) const {
    const vector_ref out{z.data()};
    const auto w = convert<T>(weight);
    if (!inverse_diagonal.empty()) {
      return for_each_element<T>(
          z.size(), threads, [=, in = vector_ref{r.data()}, d = vector_ref{inverse_diagonal.data()}](auto i) {
            out[i] = w * (d[i] * in[i]);
          });
    }
    other.apply(r, z);
    if (weight != 1) for_each_element<T>(z.size(), threads, [=](auto i) { out[i] = w * out[i]; });
  }

  /// Collective: x += weight M^-1 (b - A x). Jacobi's step rides on the product, which writes to `spare`.
  template <space Space>
  void improve(const any_operator<T, Space>& a, double weight, const buffer<T>& b, buffer<T>& x,
               buffer<T>& spare) const {
    const product<T> residual(convert<T>(-weight), x.data(), convert<T>(weight), b.data(), spare.data());
    const vector_ref<const T> old{x.data()};
    const vector_ref y{spare.data()};
    if (!inverse_diagonal.empty()) {
      a.apply(residual, [=, d = vector_ref{inverse_diagonal.data()}](std::size_t, index_range rows) {
        for_each_lanes<T>(rows, [=](auto i) { y[i] = old[i] + d[i] * y[i]; });
      });
    } else {
      a.apply(residual);
      if (!spare.empty()) other.apply(spare, spare);
      for_each_element<T>(x.size(), a.range_space().threads(), [=](auto i) { y[i] += old[i]; });
    }
    x.swap(spare);
  }
};

/// Jacobi. For a zero on the diagonal, the sum of the row's magnitudes stands in.
template <number T>
smoother<T> jacobi_smoother(const compressed_rows<T>& a, std::size_t threads) {
  smoother<T> made{buffer<T>(a.rows)};
  for_each_row_share(a, threads, 1, [&](std::size_t, index_range share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      std::size_t k = a.offsets[i];
      for (const local_index j : a.columns_of(i)) k += j < i ? 1 : 0;
      const bool is_there = k != a.offsets[i + 1] && a.columns[k] == i && a.values[k] != T(0);
      T pivot = is_there ? a.values[k] : T(0);
      for (k = a.offsets[i]; !is_there && k < a.offsets[i + 1]; ++k) pivot += magnitude(a.values[k]);
      made.inverse_diagonal[i] = pivot == T(0) ? T(1) : T(1) / pivot;
    }
  });
  return made;
}

/// Collective: whether no row's diagonal is less than its other entries together. Throws unless all is
/// finite.
template <number T, space Space>
bool is_diagonally_dominant(const own_rows<T>& a, const Space& home) {
  std::atomic<bool> dominant = true;
  home.agree([&] {
    for_each_row_share(a.local, home.threads(), 1, [&](std::size_t, index_range share) {
      std::size_t next = a.start_of(home.first() + share.first);
      for (std::size_t i = home.first() + share.first; i < home.first() + share.last; ++i) {
        real_t<T> diagonal(0);
        real_t<T> all(0);
        next = a.visit_row(i, next, [&](std::size_t j, const T& value) {
          all += magnitude(value);
          diagonal = j == i ? magnitude(value) : diagonal;
        });
        if (!is_finite(all))
          fail<numeric_error>("amg met an entry in row ", i, " that is not finite in its precision");
        if (diagonal * convert<real_t<T>>(2.001) < all) dominant = false;
      }
    });
  });
  std::size_t failures = dominant ? 0 : 1;
  home.max(std::span(&failures, 1));
  return failures == 0;
}

/// Collective: an estimate from below of the spectral radius of M^-1 A, by the power method.
template <number T, space Space>
double spectral_radius(const any_operator<T, Space>& a, const smoother<T>& m) {
  const Space& home = a.range_space();
  buffer<T> x;
  buffer<T> y;
  home.agree([&] {
    x.resize(home.size());
    y.resize(home.size());
  });
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = convert<T>(scrambled(home.first() + i));
  double length = 0;
  constexpr int steps = 12;
  for (int step = 0; step <= steps; ++step) {
    length = std::sqrt(convert<double>(real(sum_products(home, x.data(), x.data()))));
    if (step == steps || !std::isnormal(length)) break;
    a.apply({x.data(), y.data()});
    m.apply(1 / length, y, x, home.threads());
  }
  return std::isnormal(length) ? length : 1;
}

/// The inverse roots of the Chebyshev polynomial for the upper three quarters of a spectrum.
inline std::vector<double> chebyshev_weights(std::size_t degree, double radius) {
  std::vector<double> weights(degree);
  for (std::size_t k = 0; k < degree; ++k) {
    const double angle = std::numbers::pi * (static_cast<double>(k) + 0.5) / static_cast<double>(degree);
    weights[k] = 1 / (radius * (0.625 + 0.375 * std::cos(angle)));
  }
  return weights;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
