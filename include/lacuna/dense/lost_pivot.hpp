// Telling a small pivot from a zero that rounding has blurred.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include <lacuna/dense/dense_view.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Looks through column-major LU factors for a pivot that is zero, or no larger than its rounding error.
/// Scaling the matrix's rows or columns does not change that, so diag(1, 1e-300) is regular.
template <number T>
class pivot_check {
  using real = real_t<T>;
  using wide = long double;  // in which no square overflows

 public:
  /// `tolerance` is the multiple of the expected error that a pivot must exceed.
  pivot_check(dense_view<const T> factors, double tolerance) : f_(factors), tolerance_(tolerance) {}

  /// The step of such a pivot. Throws if the factors are not finite.
  [[nodiscard]] std::optional<std::size_t> lost_pivot(std::size_t threads) const {
    const std::size_t n = f_.rows();
    const std::size_t parts = parts_for(n * n / 2, threads);
    std::array<suspect, max_threads> worst;
    for_each_part(parts, [&](std::size_t part) {
      suspect own{1, n};
      for (std::size_t k = part; k < n; k += parts) own = std::min(own, suspect{survivor(k), k});
      worst[part] = own;
    });
    const auto [share, k] = *std::min_element(worst.data(), worst.data() + parts);
    if (share == 0) return k;
    if (share * share < epsilon() && size(f_(k, k)) <= tolerance_ * epsilon() * error_scale(k)) return k;
    return std::nullopt;
  }

 private:
  using suspect = std::pair<wide, std::size_t>;

  // A user's type that states none counts as exact.
  static wide epsilon() { return convert<wide>(std::numeric_limits<real>::epsilon()); }
  static wide size(const T& value) { return convert<wide>(magnitude(value)); }
  static wide square(const T& value) { return size(value) * size(value); }

  // Pivot k as a share of the largest term that was subtracted from it, or 1 if that is plainly large.
  [[nodiscard]] wide survivor(std::size_t k) const {
    const T* const u = &f_(0, k);
    // No multiplier is much above 1, so the length of U's column bounds the terms.
    const wide length = size(dot_over({0, k + 1}, u, u));
    if (length > 0 && square(u[k]) > epsilon() * length && std::isfinite(length)) return 1;
    wide largest = size(u[k]);
    for (std::size_t j = 0; j <= k; ++j) {
      if (!is_finite(u[j]))
        fail<numeric_error>("the matrix holds a NaN or an infinity, or its factors overflow, in column ", k);
      if (j < k) largest = std::max(largest, size(f_(k, j)) * size(u[j]));
    }
    return largest == 0 ? 0 : size(u[k]) / largest;
  }

  // A change E in the leading block moves pivot k by w' E v to first order, where w' is row k of L^-1 and v
  // is column k of U^-1 times the pivot. Each term l_ij u_jm brings a rounding error of its own into E, and
  // those add up as squares.
  [[nodiscard]] wide error_scale(std::size_t k) const {
    std::vector<T> w(k + 1, T(0));
    std::vector<T> v(k + 1, T(0));
    std::vector<wide> right(k + 1);
    w[k] = v[k] = T(1);
    wide total = 0;
    for (std::size_t j = k + 1; j-- > 0;) {
      wide left = 0;
      for (std::size_t i = j + 1; i <= k; ++i) {
        w[j] -= w[i] * f_(i, j);
        left += square(w[i] * f_(i, j));
      }
      if (j < k) v[j] = v[j] / f_(j, j);
      for (std::size_t i = 0; i <= j; ++i) {
        right[i] += square(f_(i, j) * v[j]);
        if (i < j) v[i] -= f_(i, j) * v[j];
      }
      total += (left + square(w[j])) * right[j];
    }
    return std::isfinite(total) ? std::sqrt(total) : 0;
  }

  dense_view<const T> f_;
  double tolerance_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
