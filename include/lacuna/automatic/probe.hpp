// What a few products can tell about an operator, wherever its entries are.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>

#include <lacuna/core/linear_operator.hpp>
#include <lacuna/core/vector_passes.hpp>
#include <lacuna/krylov/erased_preconditioner.hpp>
#include <lacuna/sparse/basic_matrix.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Two products with scrambled vectors give the size of each row, so that neither a penalty of 1e30 nor a
/// tiny block can hide the other rows. All is collective.
template <linear_operator A>
class probe {
  using T = value_t<A>;
  using real_type = real_t<T>;

 public:
  probe(const A& a, workspace& memory) : a_(&a), home_(a.range_space()), lease_(memory), s_(home_, lease_) {
    home_.agree([&] {
      for (T** each : {&x_, &y_, &image_, &sizes_}) *each = s_.new_vector().data;
    });
    for_each_row([&](std::size_t i) {
      x_[i] = convert<T>(scrambled(home_.first() + i));
      y_[i] = convert<T>(scrambled(home_.global_size() + home_.first() + i));
    });
    multiply(x_, sizes_);
    multiply(y_, image_);
    stretch_ = s_.norm({image_}) / s_.norm({y_});
    for_each_row([&](std::size_t i) { sizes_[i] = T(magnitude(sizes_[i]) + magnitude(image_[i])); });
  }

  /// Whether (x, A y) = (A x, y) to within rounding. It must be the first question.
  bool seems_hermitian() {
    for_each_row([&](std::size_t i) {
      const real_type weight =
          size_of(i) == real_type(0) ? real_type(1) : real_type(1) / square_root(size_of(i));
      x_[i] = x_[i] * weight;
      y_[i] = y_[i] * weight;
    });
    multiply(x_, image_);
    const T ax_y = s_.dot({image_}, {y_});
    multiply(y_, image_);
    const T x_ay = s_.dot({x_}, {image_});
    // Either inner product is about as large as the length of its terms, whose signs are random.
    for_each_row([&](std::size_t i) { image_[i] = times(image_[i], x_[i]); });
    return magnitude(x_ay - ax_y) <
           real_type(2000) * std::max(epsilon, convert<real_type>(1e-14)) * s_.norm({image_});
  }

  /// Whether a quarter of the rows sum to almost nothing, as those of a diffusion do. The smooth errors of
  /// such a matrix are what multigrid is for.
  bool seems_elliptic() {
    for_each_row([&](std::size_t i) { x_[i] = T(1); });
    multiply(x_, image_);
    return 4 * rows_above(convert<real_type>(2e-3)) < 3 * home_.global_size();
  }

  /// Whether a step of Jacobi shrinks the smoothest error by 4% in seven rows of eight, in a sample. No
  /// factorisation then repays its set-up. It must follow `seems_elliptic`.
  [[nodiscard]] bool seems_dominant() const
    requires assembled_operator<A>
  {
    std::size_t slow = 0;
    const std::size_t samples = for_each_sample(home_.size(), [&](std::size_t i) {
      const T diagonal = a_->local().at(i, i);
      const bool shrinks = magnitude(diagonal - image_[i]) < convert<real_type>(0.96) * magnitude(diagonal);
      slow +=
          shrinks && size_of(i) < real_type(3) * magnitude(diagonal) ? 0U : 1U;  // or large entries cancel
    });
    std::array totals{slow, samples};
    home_.sum(std::span<std::size_t>(totals));
    return 8 * totals[0] < totals[1];
  }

  /// It must follow `seems_elliptic`.
  bool annihilates_constants() { return annihilates_x(10); }

  /// Whether inverse iteration with M, which is nearly the inverse of A, finds a vector that A maps to zero.
  bool has_null_vector(const any_preconditioner<T>& m) {
    for (int step = 0; step < 3; ++step) {
      m.apply({x_, home_.size()}, {y_, home_.size()});
      s_.assign({x_}, T(real_type(1) / largest_in(home_, y_)), {y_});
    }
    multiply(x_, image_);
    return annihilates_x(100);
  }

 private:
  static inline const real_type epsilon = std::numeric_limits<real_type>::epsilon();

  [[nodiscard]] real_type size_of(std::size_t i) const { return real(sizes_[i]); }
  void multiply(const T* x, T* y) const { a_->apply(product<T>(x, y).with_full_ghosts(), {}); }

  template <class Step>
  void for_each_row(const Step& step) const {
    for_each_chunk(home_.size(), home_.threads(), [&](std::size_t, index_range chunk) {
      for (std::size_t i = chunk.first; i < chunk.last; ++i) step(i);
    });
  }

  // How many elements of the image are not within this share of their row's size.
  [[nodiscard]] std::size_t rows_above(const real_type& share) const {
    std::atomic<std::size_t> here = 0;
    for_each_chunk(home_.size(), home_.threads(), [&](std::size_t, index_range chunk) {
      std::size_t count = 0;
      for (std::size_t i = chunk.first; i < chunk.last; ++i)
        count += share * size_of(i) < magnitude(image_[i]) ? 1U : 0U;
      here += count;
    });
    std::size_t all = here;
    home_.sum(std::span(&all, 1));
    return all;
  }

  // For an x whose largest element is 1. A row's size is a random estimate, hence the wide margin there.
  bool annihilates_x(int roundings) {
    return s_.norm({image_}) < real_type(roundings) * epsilon * stretch_ * s_.norm({x_}) &&
           rows_above(real_type(100'000) * epsilon) == 0;
  }

  const A* a_;
  space_t<A> home_;
  workspace::lease lease_;
  vector_passes<T, space_t<A>> s_;
  T* x_ = nullptr;
  T* y_ = nullptr;
  T* image_ = nullptr;
  T* sizes_ = nullptr;
  real_type stretch_ = real_type(0);
};

}  // namespace lacuna::inline LACUNA_ABI::detail
