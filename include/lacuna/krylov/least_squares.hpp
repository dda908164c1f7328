// The small problem inside GMRES: minimise ||beta e_1 - H y|| for a Hessenberg H that grows by columns.
#pragma once

#include <algorithm>
#include <limits>
#include <span>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/number.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// sqrt(a^2 + b^2) of two sizes, without overflow.
template <number Real>
Real hypotenuse(const Real& a, const Real& b) {
  const Real most = std::max(a, b);
  if (most == Real(0)) return most;
  const Real ratio = std::min(a, b) / most;
  return most * square_root(Real(1) + ratio * ratio);
}

/// Keeps H as a triangle R by Givens rotations.
template <number T>
class hessenberg_least_squares {
  using real_type = real_t<T>;

 public:
  explicit hessenberg_least_squares(std::size_t most_columns)
      : triangle_(most_columns * (most_columns + 1) / 2), rotations_(most_columns), rhs_(most_columns + 1) {}

  void reset(const real_type& beta) {
    columns_ = 0;
    rhs_[0] = beta;
  }

  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] real_type residual() const { return magnitude(rhs_[columns_]); }

  /// Adds the column `h` with `below` under it, whose norm is `length`. Returns false, and adds nothing,
  /// if it depends on the earlier columns to within rounding.
  bool append(std::span<const T> h, const real_type& below, const real_type& length) {
    const std::size_t j = columns_;
    T* const r = column(j);
    std::ranges::copy(h, r);
    for (std::size_t k = 0; k < j; ++k) rotations_[k].apply(r[k], r[k + 1]);
    const real_type pivot = hypotenuse(magnitude(r[j]), below);
    if (!(std::numeric_limits<real_type>::epsilon() * length < pivot)) return false;
    rotations_[j] = {r[j] / T(pivot), T(below / pivot)};
    r[j] = pivot;
    rhs_[j + 1] = T(0);
    rotations_[j].apply(rhs_[j], rhs_[j + 1]);
    ++columns_;
    return true;
  }

  /// The minimiser y. No column can be added afterwards.
  std::span<const T> solve() {
    for (std::size_t j = columns_; j-- > 0;) {
      rhs_[j] = rhs_[j] / column(j)[j];
      for (std::size_t k = 0; k < j; ++k) rhs_[k] -= column(j)[k] * rhs_[j];
    }
    return {rhs_.data(), columns_};
  }

 private:
  // The unitary [conj(c) s; -s c], with a real s.
  struct rotation {
    T c;
    T s;

    void apply(T& top, T& bottom) const {
      const T rotated = times(conjugate(c), top) + times(s, bottom);
      bottom = times(c, bottom) - times(s, top);
      top = rotated;
    }
  };

  T* column(std::size_t j) { return triangle_.data() + j * (j + 1) / 2; }

  buffer<T> triangle_;
  buffer<rotation> rotations_;
  buffer<T> rhs_;
  std::size_t columns_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
