// Passes over the vectors of one space, which take inner products on each chunk while it is in cache.
#pragma once

#include <array>
#include <span>

#include <lacuna/core/inner_products.hpp>
#include <lacuna/core/product.hpp>
#include <lacuna/core/workspace.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The inner product of x and y, to be taken during a pass.
template <number T>
struct inner {
  vector_ref<T> x;
  vector_ref<T> y;
};

template <number T>
inner(vector_ref<T>, vector_ref<T>) -> inner<T>;

/// `step(lanes)` as the work on a chunk.
template <number T, class Step>
auto on_chunks(const Step& step) {
  return [step](std::size_t, index_range chunk) { for_each_lanes<T>(chunk, step); };
}

/// Every member that returns a sum is collective.
template <number T, space Space>
class vector_passes {
 public:
  using value_type = T;
  using vec = vector_ref<T>;

  /// The most inner products in a pass, unless more are reserved.
  static constexpr std::size_t most_inners = 4;

  vector_passes(const Space& home, workspace::lease& memory)
      : home_(&home), memory_(&memory), partial_(home) {
    partial_.reserve(most_inners);
  }

  [[nodiscard]] const Space& home() const { return *home_; }
  [[nodiscard]] std::size_t size() const { return home_->size(); }
  [[nodiscard]] inner_products<T, Space>& partial() { return partial_; }

  /// Set-up: an uninitialised vector.
  template <class Element = T>
  vector_ref<Element> new_vector() {
    return {memory_->take<Element>(size())};
  }

  /// Runs `step(i)` on all elements. Returns the inner products of the updated vectors.
  template <class Step, std::same_as<inner<T>>... Inners>
  std::array<T, sizeof...(Inners)> update(const Step& step, Inners... inners) {
    pass(on_chunks<T>(step), std::array<inner<T>, sizeof...(Inners)>{inners...});
    return sums<sizeof...(Inners)>();
  }

  /// The same, but the sums stay in flight until `await_sums`.
  template <class Step, std::same_as<inner<T>>... Inners>
  void start_update(const Step& step, Inners... inners) {
    pass(on_chunks<T>(step), std::array{inners...});
    partial_.start(sizeof...(Inners));
  }
  template <std::size_t N>
  std::array<T, N> await_sums() {
    std::array<T, N> all{};
    std::ranges::copy(partial_.wait().first(N), all.begin());
    return all;
  }

  /// to = factor from.
  void assign(vec to, const T& factor, vec from) {
    update([=](auto i) { to[i] = factor * from[i]; });
  }
  void copy(vec to, vec from) {
    if (to.data != from.data) update([=](auto i) { to[i] = from[i]; });
  }
  void clear(vec x) {
    update([=]<std::size_t N>(lanes<N> i) { x[i] = pack<T, N>{}; });
  }

  /// y += factor x.
  void add(vec y, const T& factor, vec x) {
    update([=](auto i) { y[i] += factor * x[i]; });
  }

  T dot(vec x, vec y) {
    pass({}, std::array{inner{x, y}});
    return sums<1>()[0];
  }

  /// The norm of x, whose inner product with itself may be known.
  real_t<T> norm(vec x) { return norm(x, dot(x, x)); }
  [[nodiscard]] real_t<T> norm(vec x, const T& square) const {
    return norm_from_square<T>(*home_, x.data, real(square));
  }

  /// The parts of the above. `pass` runs `work`, if any, on each chunk and then `take`s its share of the
  /// inner products, which `sums` adds up.
  void pass(chunk_hook work, std::span<const inner<T>> inners = {}) {
    for_each_chunk(size(), home_->threads(), [this, work, inners](std::size_t part, index_range chunk) {
      if (work) work(part, chunk);
      take(inners, part, chunk);
    });
  }
  void take(std::span<const inner<T>> inners, std::size_t part, index_range chunk, std::size_t first = 0) {
    for (const inner<T>& each : inners) partial_.add(part, first++, chunk, each.x.data, each.y.data);
  }
  template <std::size_t N>
  std::array<T, N> sums() {
    std::array<T, N> all{};
    partial_.finish(all);
    return all;
  }

 private:
  const Space* home_;
  workspace::lease* memory_;
  inner_products<T, Space> partial_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
