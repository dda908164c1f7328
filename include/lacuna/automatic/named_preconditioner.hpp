// A preconditioner that is chosen by name at run time.
#pragma once

#include <array>
#include <string_view>

#include <lacuna/core/names.hpp>
#include <lacuna/krylov/erased.hpp>
#include <lacuna/precond/block_jacobi.hpp>
#include <lacuna/precond/fsai.hpp>
#include <lacuna/precond/ic0.hpp>
#include <lacuna/precond/ilu0.hpp>
#include <lacuna/precond/iluk.hpp>
#include <lacuna/precond/ilut.hpp>
#include <lacuna/precond/jacobi.hpp>
#include <lacuna/precond/ssor.hpp>

namespace lacuna::inline LACUNA_ABI {

/// What `solve_options::precond` may be.
inline constexpr auto precond_names = std::to_array<std::string_view>(
    {"automatic", "none", "jacobi", "block_jacobi", "ssor", "dilu", "ilu0", "ic0", "iluk", "ilut", "fsai"});

namespace detail {

/// One general format, so that a call of `solve` does not compile the products of all.
template <class Method, assembled_operator A>
using inverse_in_slices = approximate_inverse<Method, value_t<A>, value_t<A>, value_t<A>, space_t<A>, sell>;

/// Collective. `name` is one of `precond_names` other than "automatic".
template <assembled_operator A>
any_preconditioner<value_t<A>> named_preconditioner(std::string_view name, const A& a,
                                                    const factor_options& options = {}) {
  using any = any_preconditioner<value_t<A>>;
  if (name == "jacobi") return any(jacobi(a));
  if (name == "block_jacobi") return any(inverse_in_slices<block_jacobi_method, A>(a, options));
  if (name == "ssor") return any(ssor(a, options));
  if (name == "dilu") return any(dilu(a, options));
  if (name == "ilu0") return any(ilu0(a, options));
  if (name == "ic0") return any(ic0(a, options));
  if (name == "iluk") return any(iluk(a, options));
  if (name == "ilut") return any(ilut(a, options));
  if (name == "fsai") return any(inverse_in_slices<fsai_method, A>(a, options));
  return {};
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
