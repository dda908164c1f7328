// Refinement that starts with a preconditioner in a low precision, and steps up when that fails.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include <lacuna/core/names.hpp>
#include <lacuna/krylov/attempts.hpp>
#include <lacuna/krylov/in_precision.hpp>
#include <lacuna/krylov/refine.hpp>

namespace lacuna::inline LACUNA_ABI {

/// What came of one precision.
struct refinement_stage {
  std::string precision;
  range_losses losses = {};
  /// Why the preconditioner could not be made. The status is then `breakdown`.
  std::string failure = {};
  lacuna::status status = status::breakdown;
  std::size_t iterations = 0;
  /// The preconditioner's memory, over all ranks.
  std::size_t bytes = 0;
};

/// The result of all stages together, whose `precond` names the precision that produced x.
struct refinement_result : result {
  std::vector<refinement_stage> stages;
};

/// Solves A x = b by `gmres_refine`, or by `refine` if `options.method` says so, with the preconditioner
/// `in_precision<P>(A, make)` for the first of `Precisions`. If that overflows, cannot be factored or
/// stagnates, it goes on from the best x with the next. If none can be made, it throws the last one's error.
///
///     refine_in<half, float, double>(A, b, x, []<class P>(const auto& B) { return ilut<P>(B); });
template <class... Precisions, assembled_operator A, vector_of<value_t<A>> B, output_vector_of<value_t<A>> X,
          class Make>
  requires(sizeof...(Precisions) > 0 && (preconditioner_maker<Make, Precisions, value_t<A>> && ...))
refinement_result refine_in(const A& a, const B& b, X&& x, const Make& make,
                            const solve_options& options = {}) {
  using T = value_t<A>;
  using choice = detail::method_choice<detail::krylov_system<T, space_t<A>>>;
  const auto& home = a.range_space();
  const auto operands =
      detail::checked_operands(a, std::span(&b, 1), std::span(&x, 1), {.name = "refine_in"})[0];
  detail::attempts<T> tried(home, operands.x, options);
  detail::require_known(
      options.method, std::to_array<std::string_view>({"automatic", "refine", "gmres_refine"}), "refinement");
  choice method = choice::template of<detail::gmres_refine_method>();
  if (options.method == "refine") method = choice::template of<detail::refine_method>();
  std::vector<refinement_stage> stages;
  std::exception_ptr failure;

  const auto try_in = [&]<class Precision>(std::type_identity<Precision>) {
    if (tried.are_finished() || (!stages.empty() && !options.step_up)) return;
    stages.push_back({std::string(detail::type_name<typename detail::stored_as<Precision, T>::type>())});
    refinement_stage& stage = stages.back();
    std::optional<decltype(in_precision<Precision>(a, make))> m;
    try {
      m.emplace(in_precision<Precision>(a, make, options, &stage.losses));
    } catch (const numeric_error& e) {
      stage.failure = e.what();
      failure = std::current_exception();
      return;
    }
    stage.bytes = m->bytes();
    home.sum(std::span(&stage.bytes, 1));
    detail::operator_ref_to<A, detail::solver_needs{}> erased(a);
    result outcome = detail::run_job<T, space_t<A>>(
        {method, erased, detail::preconditioner_ref<T>::template to<detail::solver_needs{}>(*m),
         tried.next()},
        operands);
    stage.status = outcome.status;
    stage.iterations = outcome.iterations;
    outcome.precond = stage.precision;
    tried.add(std::move(outcome));
  };
  (try_in(std::type_identity<Precisions>{}), ...);
  if (tried.are_none()) std::rethrow_exception(failure);
  return {std::move(tried).finish(), std::move(stages)};
}

}  // namespace lacuna::inline LACUNA_ABI
