// What a few products and rows can tell about a matrix.
#pragma once

#include <limits>
#include <string>

#include <lacuna/core/vector_passes.hpp>
#include <lacuna/krylov/erased.hpp>
#include <lacuna/sparse/basic_matrix.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Products with a few vectors. All is collective.
template <linear_operator A>
class probe {
  using T = value_t<A>;
  using real_type = real_t<T>;

 public:
  probe(const A& a, workspace& memory) : a_(&a), home_(a.range_space()), lease_(memory), s_(home_, lease_) {
    a.range_space().agree([&] {
      x_ = s_.new_vector();
      y_ = s_.new_vector();
      image_ = s_.new_vector();
    });
    generate(y_, [last = a.range_space().global_size()](std::size_t i) { return scrambled(last + i); });
    a.apply({y_.data, image_.data}, {});
    size_ = s_.norm(image_);
    stretch_ = size_ / s_.norm(y_);
  }

  /// Whether (x, A y) = (A x, y) to within rounding, for two scrambled vectors. It must be the first
  /// question.
  bool seems_hermitian() {
    generate(x_, scrambled);
    const T x_ay = s_.dot(x_, image_);
    a_->apply({x_.data, image_.data}, {});
    // Either inner product is about as large as `size_`, being a sum of terms of random sign.
    return magnitude(x_ay - s_.dot(image_, y_)) <
           real_type(1000) * std::max(epsilon, convert<real_type>(1e-14)) * size_;
  }

  bool annihilates_constants() {
    generate(x_, [](std::size_t) { return 1.0; });
    return annihilates_x(10);
  }

  /// Whether inverse iteration with M, which is nearly the inverse of A, finds a vector that A maps to zero.
  bool has_null_vector(const any_preconditioner<T>& m) {
    const std::size_t size = home_.size();
    generate(x_, scrambled);
    for (int step = 0; step < 3; ++step) {
      m.apply({x_.data, size}, {y_.data, size});
      s_.assign(x_, T(real_type(1) / s_.norm(y_)), y_);
    }
    return annihilates_x(100);
  }

 private:
  static inline const real_type epsilon = std::numeric_limits<real_type>::epsilon();

  template <class Value>
  void generate(vector_ref<T> v, Value value) {
    for_each_chunk(home_.size(), home_.threads(),
                   [v, value, first = home_.first()](std::size_t, index_range chunk) {
                     for (std::size_t i = chunk.first; i < chunk.last; ++i)
                       v.data[i] = convert<T>(value(first + i));
                   });
  }

  bool annihilates_x(int roundings) {
    a_->apply(product<T>(x_.data, image_.data).with_full_ghosts(), {});
    return s_.norm(image_) < real_type(roundings) * epsilon * stretch_ * s_.norm(x_);
  }

  const A* a_;
  space_t<A> home_;
  workspace::lease lease_;
  vector_passes<T, space_t<A>> s_;
  vector_ref<T> x_{};
  vector_ref<T> y_{};
  vector_ref<T> image_{};
  real_type size_ = real_type(0);
  real_type stretch_ = real_type(0);
};

/// Collective: whether a quarter of some sampled rows sum to almost nothing, as those of a diffusion do. The
/// smooth errors of such a matrix are what multigrid is for.
template <assembled_operator A>
bool seems_elliptic(const A& a) {
  using T = value_t<A>;
  constexpr std::size_t stretches = 8;
  constexpr std::size_t length = 256;
  const auto& block = a.local();
  std::array<std::size_t, 2> balanced_and_all{};
  for (std::size_t k = 0; k < stretches; ++k) {
    const index_range stratum = even_part(block.rows(), stretches, k);
    const std::size_t first = stratum.first + stratum.size() * 3 / 7;
    const index_range rows = intersection(stratum, {first, first + length});
    std::array<T, length> sums{};
    std::array<real_t<T>, length> sizes{};
    block.for_each_entry(rows, {0, block.cols()}, [&](std::size_t i, std::size_t j, const T& value) {
      sums[i - first] += value;
      if (i == j) sizes[i - first] = magnitude(value);
    });
    for (std::size_t r = 0; r < rows.size(); ++r)
      balanced_and_all[0] += real_t<T>(500) * magnitude(sums[r]) < sizes[r] ? 1U : 0U;
    balanced_and_all[1] += rows.size();
  }
  a.range_space().sum(std::span<std::size_t>(balanced_and_all));
  return 4 * balanced_and_all[0] > balanced_and_all[1];
}

}  // namespace lacuna::inline LACUNA_ABI::detail
