// A preconditioner that is chosen by name at run time.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include <lacuna/core/names.hpp>
#include <lacuna/krylov/erased_preconditioner.hpp>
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

/// All factorisations apply through one base, which is thus compiled once.
template <class M>
std::type_identity<M> applied_as(const M* m)
  requires(!requires { m->lower_factor(); });
template <class T, class Precision, class Space>
std::type_identity<applied_factors<T, Precision, Space>> applied_as(
    const applied_factors<T, Precision, Space>* m);

/// A preconditioner of A that was chosen at run time, and how it takes new values if it can.
template <assembled_operator A>
class chosen_preconditioner : public any_preconditioner<value_t<A>> {
 public:
  std::string summary;

  chosen_preconditioner() = default;

  /// Holds what `make()` returns, in place, so that no move of it is compiled.
  template <class Make>
  [[gnu::noinline]] static chosen_preconditioner from(const Make& make) {
    return chosen_preconditioner(new auto(make()));
  }

  [[nodiscard]] bool can_update() const { return update_ != nullptr; }
  void update(const A& a) { update_(this->object(), a); }

 private:
  template <preconditioner<value_t<A>> M>
  explicit chosen_preconditioner(M* m) : any_preconditioner<value_t<A>>(m, decltype(applied_as(m)){}) {
    if constexpr (requires(const A& a) { m->update(a); })
      update_ = [](void* object, const A& a) { static_cast<M*>(object)->update(a); };
    if constexpr (requires { m->summary(); }) summary = m->summary();
  }

  void (*update_)(void*, const A&) = nullptr;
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
  if (name == "jacobi") return any::from([&] { return jacobi(a); });
  if (name == "block_jacobi")
    return any::from([&] { return inverse_in_slices<block_jacobi_method, A>(a, options); });
  if (name == "ssor") return any::from([&] { return ssor(a, options); });
  if (name == "dilu") return any::from([&] { return dilu(a, options); });
  if (name == "ilu0") return any::from([&] { return ilu0(a, options); });
  if (name == "ic0") return any::from([&] { return ic0(a, options); });
  if (name == "iluk") return any::from([&] { return iluk(a, options); });
  if (name == "ilut") return any::from([&] { return ilut(a, options); });
  if (name == "fsai") return any::from([&] { return inverse_in_slices<fsai_method, A>(a, options); });
  if (name == "amg") return any::from([&] { return amg<if_double<A, mixed<float, float>>>(a, for_amg); });
  return {};
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
