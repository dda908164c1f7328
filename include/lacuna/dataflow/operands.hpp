// How ready-made nodes hold their vectors and scalars.
#pragma once

#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

#include <lacuna/core/vectors.hpp>
#include <lacuna/dataflow/node.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace dataflow {

/// A vector of `T` that outlives the call: a named container, or a span. A container is looked at anew in
/// each run, so it may be swapped with another between runs.
template <class V, class T>
concept input_vector = plain_vector<V> && std::ranges::borrowed_range<V> && vector_of<V, T>;
template <class V, class T>
concept output_vector = input_vector<V, T> && output_vector_of<V, T>;

/// A constant, or a node whose result is the number.
template <class S, class T>
concept scalar_source = std::convertible_to<S, T> || std::same_as<S, node<T>>;

}  // namespace dataflow

namespace detail {

/// Returns a callable that gives the elements of `v`. Both throw unless there are `size` of them.
template <plain_vector V>
auto hold_vector(V&& v, std::size_t size, const char* name) {
  auto elements = [view = std::views::all(std::forward<V>(v)), size, name] {
    const serial_space home(size, 1);
    return checked_part(home, view, name, "its node");
  };
  elements();
  return elements;
}

/// A stretch of a vector, on which the vector kernels start no threads of their own.
template <class T>
struct one_thread_vector {
  std::span<T> elements;

  [[nodiscard]] serial_space space() const { return {elements.size(), 1}; }
  [[nodiscard]] std::span<T> local() const { return elements; }
};

template <class T>
one_thread_vector<T> on_one_thread(std::span<T> whole, index_range share) {
  return {whole.subspan(share.first, share.size())};
}

/// Calls `use(value, inputs...)`, where `inputs` is the node of a scalar that has one and `value()` gives
/// the scalar once that node has run.
template <number T, dataflow::scalar_source<T> Scalar, class Use>
auto with_scalar(const Scalar& scalar, const Use& use) {
  if constexpr (std::same_as<Scalar, dataflow::node<T>>) {
    return use([scalar] { return scalar.result(); }, scalar);
  } else {
    return use([value = convert<T>(scalar)] { return value; });
  }
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
