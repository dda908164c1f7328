// All that a Krylov method sees: an operator, a preconditioner and a reduction, with the vector work
// and the inner products fused into each pass over memory.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <lacuna/core/inner_products.hpp>
#include <lacuna/core/product.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The inner product of x and y, to be taken during a pass.
template <number T>
struct inner {
  vector_ref<T> x;
  vector_ref<T> y;
};

template <number T>
inner(vector_ref<T>, vector_ref<T>) -> inner<T>;

/// The operator and preconditioner are erased, so a method is compiled once per number type and space.
template <number T, space Space>
class krylov_system {
 public:
  using value_type = T;
  using vec = vector_ref<T>;
  using operator_ref = function_ref<void(const product<T>&, chunk_hook)>;
  using preconditioner_ref = function_ref<void(std::span<const T>, std::span<T>)>;

  /// An empty `m` is the identity.
  krylov_system(const Space& home, operator_ref a, preconditioner_ref m)
      : home_(&home), a_(a), m_(m), partial_(home) {}

  [[nodiscard]] const Space& home() const { return *home_; }

  /// Set-up: an uninitialised vector, and room to take `count` inner products in one pass.
  vec new_vector() {
    // Staggered, as vectors a whole number of pages apart would compete for the same cache sets.
    const std::size_t stagger = vectors_.size() % 16 * (256 / std::min<std::size_t>(sizeof(T), 256));
    return {vectors_.emplace_back(home_->size() + stagger).data() + stagger};
  }
  void reserve_sums(std::size_t count) { partial_.reserve(count); }

  /// y = A x. Returns the inner products, which may involve the new y.
  template <std::same_as<inner<T>>... Inners>
  std::array<T, sizeof...(Inners)> multiply(vec x, vec y, Inners... inners) {
    std::array<T, sizeof...(Inners)> sums{};
    multiply(x, y, std::array<inner<T>, sizeof...(Inners)>{inners...}, sums);
    return sums;
  }
  void multiply(vec x, vec y, std::span<const inner<T>> inners, std::span<T> sums) {
    reduce(inners, sums, [&](chunk_hook done) { a_({gain_, x.data, T(0), nullptr, y.data}, done); });
  }

  /// Runs `step(i)` on all elements. Returns the inner products of the updated vectors.
  template <class Step, std::same_as<inner<T>>... Inners>
  std::array<T, sizeof...(Inners)> update(const Step& step, Inners... inners) {
    std::array<T, sizeof...(Inners)> sums{};
    pass([&](index_range chunk) { for_each_lanes<T>(chunk, step); },
         std::array<inner<T>, sizeof...(Inners)>{inners...}, sums);
    return sums;
  }

  /// Runs `work(chunk)` on all chunks, and takes the inner products on each while it is in cache.
  void pass(function_ref<void(index_range)> work, std::span<const inner<T>> inners, std::span<T> sums) {
    reduce(inners, sums, [&](chunk_hook done) {
      for_each_share(home_->size(), parts_for(home_->size(), home_->threads()),
                     [&](std::size_t part, index_range share) {
                       for_each_piece(share, chunk_rows, [&](index_range chunk) {
                         if (work) work(chunk);
                         if (done) done(part, chunk);
                       });
                     });
    });
  }

  T dot(vec x, vec y) {
    T sum(0);
    pass({}, std::array{inner{x, y}}, {&sum, 1});
    return sum;
  }

  /// The norm of x, from its inner product with itself.
  [[nodiscard]] real_t<T> norm(vec x, const T& square) const {
    return norm_from_square<T>(*home_, x.data, real(square));
  }

  /// M^-1 r: in `z`, or `r` itself if there is no preconditioner.
  [[nodiscard]] vec precondition(vec r, vec z) const {
    if (!m_) return r;
    m_({r.data, home_->size()}, {z.data, home_->size()});
    return z;
  }

  /// Products are with A times this power of two.
  [[nodiscard]] const T& gain() const { return gain_; }
  void set_gain(const T& gain) { gain_ = gain; }

  /// Takes the inner products on each chunk that `run` reports, and adds them up over threads and ranks.
  void reduce(std::span<const inner<T>> inners, std::span<T> sums, function_ref<void(chunk_hook)> run) {
    if (inners.empty()) return run({});
    run([&](std::size_t part, index_range chunk) {
      for (std::size_t k = 0; k < inners.size(); ++k)
        partial_.add(part, k, chunk, inners[k].x.data, inners[k].y.data);
    });
    partial_.finish(sums.first(inners.size()));
  }

 private:
  const Space* home_;
  operator_ref a_;
  preconditioner_ref m_;
  T gain_ = T(1);
  std::vector<buffer<T>> vectors_;
  inner_products<T, Space> partial_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
