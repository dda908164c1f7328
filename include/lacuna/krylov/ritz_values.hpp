// What a few steps of conjugate gradients tell about the ends of a spectrum.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include <lacuna/krylov/options.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The Lanczos matrix that lies behind CG's coefficients. Its eigenvalues lie within those of M^-1 A, and
/// the outer ones near their ends quickly.
class ritz_values {
 public:
  static constexpr std::size_t most_steps = 20;

  [[nodiscard]] std::size_t steps() const { return steps_; }

  /// A step x += alpha p with p = z + beta p. alpha is positive, and beta is 0 in the first.
  void add(double alpha, double beta) {
    diagonal_[steps_] = 1 / alpha + beta / last_alpha_;
    beside_squared_[steps_++] = beta / last_alpha_ / last_alpha_;
    last_alpha_ = alpha;
  }

  [[nodiscard]] spectrum extremes() const { return {eigenvalue(0), eigenvalue(steps_ - 1)}; }

 private:
  // Bisects on the logarithm. The matrix is positive definite, so its trace bounds them all.
  [[nodiscard]] double eigenvalue(std::size_t rank) const {
    double high = 0;
    for (std::size_t k = 0; k < steps_; ++k) high += diagonal_[k];
    double low = high * 1e-20;
    while (high > low * 1.0001) {
      const double middle = std::sqrt(low * high);
      (count_below(middle) > rank ? high : low) = middle;
    }
    return high;
  }

  // By Sylvester's law, the negative pivots of the matrix less `shift`.
  [[nodiscard]] std::size_t count_below(double shift) const {
    std::size_t count = 0;
    double pivot = 1;
    for (std::size_t k = 0; k < steps_; ++k) {
      pivot = diagonal_[k] - shift - beside_squared_[k] / pivot;
      if (pivot < 0) ++count;
    }
    return count;
  }

  std::array<double, most_steps> diagonal_{};
  std::array<double, most_steps> beside_squared_{};
  double last_alpha_ = 1;
  std::size_t steps_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
