// How the template argument of a preconditioner's function becomes its precision.
#pragma once

#include <type_traits>

#include <lacuna/core/precision.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The default of that argument: store in the precision that the matrix computes in. The others are a storage
/// type such as `float`, and a whole `mixed` pair.
struct same_precision {};

namespace detail {

template <class Request>
void refuse_precision() {
  constexpr bool is_valid = std::same_as<Request, same_precision>;
  static_assert(is_valid,
                "lacuna: a preconditioner's precision is float, double, mixed<Storage, Compute> or the like; "
                "half and bfloat16 only store real values");
}

/// After a wrong request `T` stands in, which keeps other errors away.
template <class Request, number T, bool Computes>
auto resolve_precision() {
  if constexpr (std::same_as<Request, same_precision> || std::same_as<Request, T>) {
    return std::type_identity<T>{};
  } else if constexpr (requires { typename mixed<Request, T>; } && !(Computes && sixteen_bit<Request>)) {
    return std::type_identity<mixed<Request, T>>{};
  } else if constexpr (storable<Request> || !precision<Request>) {
    refuse_precision<Request>();
    return std::type_identity<T>{};
  } else if constexpr (complex_number<T>) {
    return std::type_identity<mixed<storage_t<Request>, std::complex<real_t<compute_t<Request>>>>>{};
  } else {
    return std::type_identity<Request>{};
  }
}

/// The precision of a preconditioner for a matrix that computes in `T`, and the type that it is factored in.
template <class Request, number T>
using precision_for = typename decltype(resolve_precision<Request, T, false>())::type;
template <class Request, number T>
using factoring_for = storage_t<typename decltype(resolve_precision<Request, T, true>())::type>;

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
