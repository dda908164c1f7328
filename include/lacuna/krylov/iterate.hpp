// The call that every solver has: its checks, and the erasure of its operands' types.
#pragma once

#include <vector>

#include <lacuna/krylov/approximated.hpp>
#include <lacuna/krylov/callables.hpp>
#include <lacuna/krylov/job.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The type of the space that a vector lives in.
template <any_vector V>
using space_of_t = std::remove_cvref_t<decltype(space_of(std::declval<const V&>()))>;

/// A `linear_operator` or a lambda, and a `preconditioner` or a lambda, for vectors of type `V`.
template <class A, class V>
concept operator_on = (linear_operator<A> && vector_of<V, value_t<A>>) ||
                      (!linear_operator<A> && vector_map<A, element_t<V>, space_of_t<V>>);
template <class M, class V>
concept preconditioner_on = preconditioner<M, element_t<V>> || vector_map<M, element_t<V>, space_of_t<V>>;

/// What a solver takes as A, b, x and M: one b and one x, or a list of each.
template <class A, class B, class X, class M>
concept one_system =
    any_vector<B> && output_vector_of<X, element_t<B>> && operator_on<A, B> && preconditioner_on<M, B>;
template <class A, class Bs, class Xs, class M>
concept several_systems =
    vector_list<Bs> && vector_list<Xs> &&
    one_system<A, std::ranges::range_value_t<Bs>, std::ranges::range_reference_t<Xs>, M>;

namespace detail {

/// `a` itself, or a lambda as an operator from the space of x to that of b.
template <class A, any_vector B, any_vector X>
decltype(auto) as_operator(const A& a, const B& b, const X& x) {
  if constexpr (linear_operator<A>) {
    return (a);
  } else {
    return lambda_operator<A, element_t<B>, space_of_t<B>>(a, space_of(x), space_of(b));
  }
}

template <number T, class M, space Space>
decltype(auto) as_preconditioner(const M& m, const Space& home) {
  if constexpr (preconditioner<M, T>) {
    return (m);
  } else {
    return lambda_preconditioner<M, T, Space>{&m, home};
  }
}

/// Collective: the local elements of each b and x, once they and the preconditioner are known to suit A.
template <linear_operator A, vector_list Bs, vector_list Xs, class M = identity>
std::vector<solve_operands<value_t<A>>> checked_operands(const A& a, const Bs& bs, Xs&& xs,
                                                         const method_traits& solver, const M& m = {}) {
  std::vector<solve_operands<value_t<A>>> operands;
  a.range_space().agree([&] {
    if (!solver.rectangular) require_square(a, solver.name);
    require_paired(bs, xs, "b and x");
    operands = decltype(operands)(std::ranges::size(bs));
    auto b = std::ranges::begin(bs);
    for (std::size_t k = 0; auto& x : xs) {
      operands[k++] = {checked_part(a.range_space(), *b++, "b", "the matrix"),
                       checked_part(a.domain_space(), x, "x", "the matrix")};
    }
    if constexpr (requires { a.domain_space().require_same(m.space(), "", ""); })
      a.domain_space().require_same(m.space(), "the preconditioner", "the matrix");
  });
  return operands;
}

/// Called as `solver(A, b, x, M, options)`, where x holds the first guess and M and the options may be left
/// out. With lists of vectors for b and x it returns a result for each, and they share their passes over A.
template <template <class> class Method>
class solver {
 public:
  template <class A, class B, class X, class M>
    requires one_system<A, B, X, M>
  result operator()(const A& a, const B& b, X&& x, const M& m, const solve_options& options = {}) const {
    result outcome;
    run<false>(as_operator(a, b, x), std::span(&b, 1), std::span(&x, 1), m, options, {&outcome, 1});
    return outcome;
  }

  template <class A, class Bs, class Xs, class M>
    requires several_systems<A, Bs, Xs, M>
  std::vector<result> operator()(const A& a, const Bs& bs, Xs&& xs, const M& m,
                                 const solve_options& options = {}) const {
    std::vector<result> outcomes(std::ranges::size(bs));
    if constexpr (linear_operator<A>) {
      run<true>(a, bs, xs, m, options, outcomes);
    } else if (std::ranges::empty(bs) || std::ranges::empty(xs)) {
      require_paired(bs, xs, "b and x");
    } else {
      run<true>(as_operator(a, *std::ranges::begin(bs), *std::ranges::begin(xs)), bs, xs, m, options,
                outcomes);
    }
    return outcomes;
  }

  template <class A, class B, class X>
    requires one_system<A, B, X, identity> || several_systems<A, B, X, identity>
  auto operator()(const A& a, const B& b, X&& x, const solve_options& options = {}) const {
    return (*this)(a, b, x, identity{}, options);
  }

 private:
  template <bool Several, linear_operator A, class Bs, class Xs, class M>
  static void run(const A& a, const Bs& bs, Xs&& xs, const M& given, const solve_options& options,
                  std::span<result> outcomes) {
    using T = value_t<A>;
    constexpr auto method = method_choice<krylov_system<T, space_t<A>>>::template of<Method>();
    constexpr solver_needs needs{method.traits.needs.adjoint, method.traits.needs.halves, Several};
    static_assert(!needs.adjoint || transposable_operator<std::remove_cvref_t<decltype(working_part(a))>>,
                  "bicg and lsqr need the operator's transpose: pass with_adjoint(forward, adjoint)");
    const auto& domain = a.domain_space();
    const auto& m = as_preconditioner<T>(given, domain);
    const auto operands = checked_operands(a, bs, xs, method.traits, m);
    operator_ref_to<A, needs> erased(a);
    run_job<T, space_t<A>>({method, erased, preconditioner_ref<T>::template to<needs>(m), options}, operands,
                           outcomes);
  }
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
