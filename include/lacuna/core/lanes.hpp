// Element-wise vector arithmetic that reads like its formula and runs on packs:
//
//   for_each_lanes<T>(rows, [=](auto i) { y[i] += alpha * x[i]; });
#pragma once

#include <cstddef>
#include <type_traits>

#include <lacuna/core/index.hpp>
#include <lacuna/core/pack.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// `N` consecutive indices.
template <std::size_t N>
struct lanes {
  std::size_t first;

  /// These lanes of an array, widened to `T`.
  template <number T, storable Stored>
  [[nodiscard, gnu::always_inline]] pack<T, N> widened(const Stored* array) const {
    return pack<T, N>::load(array + first);
  }
};

/// Some lanes of a vector: their values, and assignments that write through.
template <number T, std::size_t N>
class lanes_ref : public pack<T, N> {
  using values = pack<T, N>;

 public:
  [[gnu::always_inline]] explicit lanes_ref(T* place) : values(values::load(place)), place_(place) {}
  lanes_ref(const lanes_ref&) = delete;

  // NOLINTBEGIN(*-unconventional-assign-operator, *-unhandled-self-assignment): they store
  [[gnu::always_inline]] void operator=(const values& v) const { v.store(place_); }
  [[gnu::always_inline]] void operator=(const lanes_ref& v) const { v.store(place_); }
  // NOLINTEND(*-unconventional-assign-operator, *-unhandled-self-assignment)
  [[gnu::always_inline]] void operator+=(const values& v) const { (*this + v).store(place_); }
  [[gnu::always_inline]] void operator-=(const values& v) const { (*this - v).store(place_); }

 private:
  T* place_;
};

/// The start of a vector, indexed by `lanes`.
template <class T>
struct vector_ref {
  T* data;

  template <std::size_t N>
  [[gnu::always_inline]] auto operator[](lanes<N> i) const {
    if constexpr (std::is_const_v<T>) {
      return pack<std::remove_const_t<T>, N>::load(data + i.first);
    } else {
      return lanes_ref<T, N>(data + i.first);
    }
  }
};

template <class T>
vector_ref(T*) -> vector_ref<T>;

/// Calls `step(lanes)` over `indices`, a register at a time and then one by one.
template <number T, class Step>
[[gnu::flatten]] void for_each_lanes(index_range indices, const Step& given) {
  const Step step = given;  // a copy that no store can change, so that it stays in registers
  constexpr std::size_t width = register_lanes<T>;
  std::size_t i = indices.first;
  for (; i + width <= indices.last; i += width) step(lanes<width>{i});
  for (; i < indices.last; ++i) step(lanes<1>{i});
}

/// The sum of conj(x_i) y_i over `indices`.
template <number T>
T dot_over(index_range indices, const T* x, const T* y) {
  std::size_t i = indices.first;
  const auto run = [&]<std::size_t N>(pack<T, N> sum) {
    for (; i + N <= indices.last; i += N)
      sum = sum + pack<T, N>::load(x + i).conjugate() * pack<T, N>::load(y + i);
    return sum.sum();
  };
  T sum = run(pack<T, 4 * register_lanes<T>>{});
  if (i == indices.last) return sum;
  if (i + register_lanes<T> <= indices.last) sum += run(pack<T, register_lanes<T>>{});
  return sum + run(pack<T, 1>{});
}

}  // namespace lacuna::inline LACUNA_ABI::detail
