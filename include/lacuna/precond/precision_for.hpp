// How the template argument of a preconditioner's function becomes its precision.
#pragma once

#include <type_traits>

#include <lacuna/core/precision.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The default of that argument: store in the precision that the matrix computes in.
struct same_precision {};

/// `same_precision`, a storage type such as `float`, or a whole `mixed` pair.
template <class P>
concept precision_request = std::same_as<P, same_precision> || storable<P> || precision<P>;

namespace detail {

template <class Request, number T>
constexpr auto resolve_precision() {
  if constexpr (std::same_as<Request, same_precision> || std::same_as<Request, T>) {
    return std::type_identity<T>{};
  } else if constexpr (storable<Request>) {
    return std::type_identity<mixed<Request, T>>{};
  } else if constexpr (complex_number<T>) {
    return std::type_identity<mixed<storage_t<Request>, std::complex<real_t<compute_t<Request>>>>>{};
  } else {
    return std::type_identity<Request>{};
  }
}

/// The precision of a preconditioner for a matrix that computes in `T`.
template <precision_request Request, number T>
using precision_for = typename decltype(resolve_precision<Request, T>())::type;

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
