// A preconditioner that is chosen by name at run time.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include <lacuna/core/names.hpp>
#include <lacuna/krylov/erased.hpp>
#include <lacuna/precond/amg.hpp>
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
inline constexpr auto precond_names =
    std::to_array<std::string_view>({"automatic", "none", "jacobi", "block_jacobi", "ssor", "dilu", "ilu0",
                                     "ic0", "iluk", "ilut", "fsai", "amg"});

namespace detail {

/// One general format, so that a call of `solve` does not compile the products of all.
template <class Method, assembled_operator A>
using inverse_in_slices = approximate_inverse<Method, value_t<A>, value_t<A>, value_t<A>, space_t<A>, sell>;

/// A preconditioner of A that was chosen at run time, and how it takes new values if it can.
template <assembled_operator A>
struct chosen_preconditioner : any_preconditioner<value_t<A>> {
  std::function<void(const A&)> update;
  std::string summary;

  chosen_preconditioner() = default;

  template <preconditioner<value_t<A>> M>
  explicit chosen_preconditioner(M m) : chosen_preconditioner(std::make_shared<M>(std::move(m))) {}

 private:
  template <class M>
  explicit chosen_preconditioner(const std::shared_ptr<M>& m) : any_preconditioner<value_t<A>>(m) {
    if constexpr (requires(const A& a) { m->update(a); }) update = [m](const A& a) { m->update(a); };
    if constexpr (requires { m->summary(); }) summary = m->summary();
  }
};

/// `Narrow` for a matrix in double, and else the matrix's own precision.
template <assembled_operator A, class Narrow>
using if_double = std::conditional_t<std::same_as<real_t<value_t<A>>, double>, Narrow, same_precision>;

/// Collective. `name` is one of `precond_names` other than "automatic".
template <assembled_operator A>
chosen_preconditioner<A> named_preconditioner(std::string_view name, const A& a,
                                              const factor_options& options = {},
                                              const amg_options& for_amg = {}) {
  using any = chosen_preconditioner<A>;
  if (name == "jacobi") return any(jacobi(a));
  if (name == "block_jacobi") return any(inverse_in_slices<block_jacobi_method, A>(a, options));
  if (name == "ssor") return any(ssor(a, options));
  if (name == "dilu") return any(dilu(a, options));
  if (name == "ilu0") return any(ilu0(a, options));
  if (name == "ic0") return any(ic0(a, options));
  if (name == "iluk") return any(iluk(a, options));
  if (name == "ilut") return any(ilut(a, options));
  if (name == "fsai") return any(inverse_in_slices<fsai_method, A>(a, options));
  if (name == "amg") return any(amg<if_double<A, mixed<float, float>>>(a, for_amg));
  return {};
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
