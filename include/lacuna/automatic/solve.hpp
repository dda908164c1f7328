// The solve that chooses its own method and preconditioner.
#pragma once

#include <string_view>
#include <vector>

#include <lacuna/automatic/last_resort.hpp>
#include <lacuna/automatic/named_method.hpp>
#include <lacuna/automatic/named_preconditioner.hpp>
#include <lacuna/automatic/probe.hpp>
#include <lacuna/krylov/attempts.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Tries methods and preconditioners from the likeliest on, and keeps the best x that any of them found.
template <assembled_operator A>
class ladder {
  using T = value_t<A>;

 public:
  ladder(const A& a, solve_operands<T> operands, const solve_options& options)
      : a_(&a), operands_(operands), options_(options), tried_(a.range_space(), operands.x, options) {
    if (options.method != "automatic") {
      methods_ = {options.method};
    } else {
      methods_ = {"bicgstab", "gmres"};
      if (seems_hermitian(a)) methods_.insert(methods_.begin(), "cg");
    }
  }

  result run() && {
    if (options_.precond == "automatic") {
      climb_all();
    } else {
      try_methods(options_.precond, named_preconditioner(options_.precond, *a_), "");
    }
    return std::move(tried_).finish();
  }

 private:
  // GMRES is slow to give up, so it waits for ILUT. That is not symmetric, and so of no use to CG.
  void climb_all() {
    const auto by_name = [&](std::string_view name, std::string_view skipped,
                             const factor_options& options = {}) {
      climb(name, skipped, [&] { return named_preconditioner(name, *a_, options); });
    };
    if (a_->range_space().global_size() != a_->domain_space().global_size()) return by_name("none", "");
    by_name("ilu0", options_.method == "automatic" ? "gmres" : "");
    by_name("ilut", "cg", {.drop_tolerance = 1e-4, .max_fill = 10});
    climb("ilut", "cg", [&] { return any_preconditioner<T>(nearly_complete_lu<T>(*a_)); });
    by_name("jacobi", "");
    by_name("none", "");
  }

  void climb(std::string_view precond, std::string_view skipped, function_ref<any_preconditioner<T>()> make) {
    if (tried_.are_finished() || is_skipped(options_.method, skipped)) return;
    any_preconditioner<T> m;
    try {
      m = make();
    } catch (const error&) {
      return;
    }
    try_methods(precond, m, skipped);
  }

  // "cg" stands for all the methods that need a Hermitian preconditioner.
  static bool is_skipped(std::string_view method, std::string_view skipped) {
    return method == skipped || (skipped == "cg" && method != "automatic" && traits_of(method).hermitian);
  }
  static const method_traits& traits_of(std::string_view method) {
    return named_method<T, space_t<A>>(method).traits;
  }

  void try_methods(std::string_view precond, const any_preconditioner<T>& m, std::string_view skipped) {
    for (const std::string& method : methods_) {
      if (tried_.are_finished() || is_skipped(method, skipped)) continue;
      if (options_.precond == "automatic" && traits_of(method).needs.adjoint && m.ref().lacks_adjoint())
        continue;
      solve_options options = tried_.next();
      if (options.patience == 0U && (options.method == "automatic" || options.precond == "automatic"))
        options.patience = patience;
      if (options.method == "automatic")
        options.restart = std::max<std::size_t>(options.restart, long_restart());
      result outcome = run_named(method, *a_, operands_, m, options);
      outcome.precond = precond;
      tried_.add(std::move(outcome));
    }
  }

  // The last resort restarts as rarely as a basis of 256 MB, over all ranks, allows.
  [[nodiscard]] std::size_t long_restart() const {
    const std::size_t vector_bytes = std::max<std::size_t>(1, a_->range_space().global_size() * sizeof(T));
    return std::min<std::size_t>(500, (std::size_t{256} << 20U) / vector_bytes);
  }

  static constexpr std::size_t patience = 500;

  const A* a_;
  solve_operands<T> operands_;
  solve_options options_;
  attempts<T> tried_;
  std::vector<std::string> methods_;
};

}  // namespace detail

/// Solves A x = b from the first guess in x, on one process or many, with the method and preconditioner
/// that the options name or else with those that suit A. If a choice of its own fails it moves to the next.
/// `max_iterations` bounds all attempts together. Only the method "lsqr" takes a rectangular A.
template <assembled_operator A, vector_of<value_t<A>> B, output_vector_of<value_t<A>> X>
result solve(const A& a, const B& b, X&& x, const solve_options& options = {}) {
  a.range_space().agree([&] {
    detail::require_known(options.method, method_names, "method");
    detail::require_known(options.precond, precond_names, "preconditioner");
  });
  const detail::method_traits wanted{.name = "solve", .rectangular = options.method == "lsqr"};
  return detail::ladder<A>(a, detail::checked_operands(a, std::span(&b, 1), std::span(&x, 1), wanted)[0],
                           options)
      .run();
}

}  // namespace lacuna::inline LACUNA_ABI
