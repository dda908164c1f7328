// The precision axis: the type that values are stored in, and the type that they are summed in.
#pragma once

#include <complex>
#include <concepts>
#include <type_traits>

#include <lacuna/core/float16.hpp>
#include <lacuna/core/number.hpp>

namespace lacuna::inline LACUNA_ABI {

/// `half` or `bfloat16`.
template <class T>
concept sixteen_bit = std::same_as<T, half> || std::same_as<T, bfloat16>;

/// A type that values can be stored in.
template <class T>
concept storable = number<T> || sixteen_bit<T>;

/// Values stored in `Storage` and summed in `Compute`. With a complex `Compute`, a `float` storage
/// means `std::complex<float>`. The 16-bit types store real values only.
template <storable Storage, number Compute>
  requires(complex_number<Compute> ? !sixteen_bit<Storage> : !complex_number<Storage>)
struct mixed {
  using storage = std::conditional_t<complex_number<Compute>, std::complex<real_t<Storage>>, Storage>;
  using compute = Compute;
};

namespace detail {

template <class Precision>
struct precision_traits {};
template <number T>
struct precision_traits<T> {
  using storage = T;
  using compute = T;
};
template <class Storage, class Compute>
struct precision_traits<mixed<Storage, Compute>> : mixed<Storage, Compute> {};

}  // namespace detail

/// A number type, or a `mixed` pair.
template <class P>
concept precision = requires { typename detail::precision_traits<P>::compute; };

namespace detail {

/// For a `stand_in`.
template <class P>
struct checked_precision : std::conditional<precision<P>, P, double> {
  static void require() {
    constexpr bool is_valid = precision<P>;
    static_assert(is_valid,
                  "lacuna: a precision is float, double, std::complex, mixed<Storage, Compute> or a number "
                  "type of your own");
  }
};

}  // namespace detail

/// The type that a precision stores matrix entries in.
template <precision P>
using storage_t = typename detail::precision_traits<P>::storage;

/// The type of a precision's vectors and sums.
template <precision P>
using compute_t = typename detail::precision_traits<P>::compute;

}  // namespace lacuna::inline LACUNA_ABI
