// The solve that chooses its own method and preconditioner.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include <lacuna/automatic/last_resort.hpp>
#include <lacuna/automatic/named_preconditioner.hpp>
#include <lacuna/automatic/probe.hpp>
#include <lacuna/core/names.hpp>
#include <lacuna/krylov/bicgstab.hpp>
#include <lacuna/krylov/cg.hpp>
#include <lacuna/krylov/gmres.hpp>

namespace lacuna::inline LACUNA_ABI {

/// What `solve_options::method` may be.
inline constexpr auto method_names =
    std::to_array<std::string_view>({"automatic", "cg", "gmres", "bicgstab"});

namespace detail {

/// Tries methods and preconditioners from the likeliest on, and keeps the best x that any of them found.
template <assembled_operator A>
class ladder {
  using T = value_t<A>;

 public:
  ladder(const A& a, std::pair<std::span<const T>, std::span<T>> operands, const solve_options& options)
      : a_(&a), operands_(operands), options_(options) {
    a.range_space().agree([&] {
      require_known(options.method, method_names, "method");
      require_known(options.precond, precond_names, "preconditioner");
      guess_.assign(operands.second.begin(), operands.second.end());
      best_x_.resize(guess_.size());
    });
    require_same_everywhere(a.range_space(), options);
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
    result outcome = best_;
    if (!outcome.converged()) std::ranges::copy(best_x_, operands_.second.begin());
    if (!outcome.converged() && iterations_ >= options_.max_iterations)
      outcome.status = status::iteration_limit;
    outcome.iterations = iterations_;
    outcome.solve_seconds = solve_seconds_;
    outcome.setup_seconds = clock_.seconds() - solve_seconds_;
    return outcome;
  }

 private:
  [[nodiscard]] bool is_finished() const {
    return tried_ && (best_.converged() || iterations_ >= options_.max_iterations);
  }

  // GMRES is slow to give up, so it waits for ILUT. That is not symmetric, and so of no use to CG.
  void climb_all() {
    const auto by_name = [&](std::string_view name, std::string_view skipped,
                             const factor_options& options = {}) {
      climb(name, skipped, [&] { return named_preconditioner(name, *a_, options); });
    };
    by_name("ilu0", options_.method == "automatic" ? "gmres" : "");
    by_name("ilut", "cg", {.drop_tolerance = 1e-4, .max_fill = 10});
    climb("ilut", "cg", [&] { return any_preconditioner<T>(nearly_complete_lu<T>(*a_)); });
    by_name("jacobi", "");
    by_name("none", "");
  }

  void climb(std::string_view precond, std::string_view skipped, function_ref<any_preconditioner<T>()> make) {
    if (is_finished() || options_.method == skipped) return;
    any_preconditioner<T> m;
    try {
      m = make();
    } catch (const error&) {
      return;
    }
    try_methods(precond, m, skipped);
  }

  void try_methods(std::string_view precond, const any_preconditioner<T>& m, std::string_view skipped) {
    for (const std::string& method : methods_) {
      if (method == skipped || is_finished()) continue;
      keep_if_best(m.apply ? attempt(method, m) : attempt(method, identity{}), precond);
    }
  }

  template <class M>
  result attempt(const std::string& method, const M& m) const {
    solve_options options = options_;
    options.max_iterations -= iterations_;
    if (options.patience == 0 && (options.method == "automatic" || options.precond == "automatic"))
      options.patience = patience;
    if (method == "cg") return iterate<cg_method>(*a_, operands_, m, options);
    if (method == "bicgstab") return iterate<bicgstab_method>(*a_, operands_, m, options);
    if (options.method == "automatic") options.restart = std::max(options.restart, long_restart());
    return iterate<gmres_method>(*a_, operands_, m, options);
  }

  // The last resort restarts as rarely as a basis of 256 MB, over all ranks, allows.
  [[nodiscard]] std::size_t long_restart() const {
    const std::size_t vector_bytes = std::max<std::size_t>(1, a_->range_space().global_size() * sizeof(T));
    return std::min<std::size_t>(500, (std::size_t{256} << 20U) / vector_bytes);
  }

  // Leaves in x the start of the next attempt: the best so far, unless that is further off than x = 0.
  void keep_if_best(result outcome, std::string_view precond) {
    iterations_ += outcome.iterations;
    solve_seconds_ += outcome.solve_seconds;
    const std::span<T> x = operands_.second;
    const bool better = outcome.converged() || outcome.residual < best_.residual ||
                        (std::isnan(best_.residual) && !std::isnan(outcome.residual));
    if (!std::exchange(tried_, true) || better) {
      best_ = std::move(outcome);
      best_.precond = precond;
      if (best_.converged()) return;
      std::ranges::copy(x, best_x_.begin());
    }
    std::ranges::copy(best_.relative_residual < 1 ? best_x_ : guess_, x.begin());
  }

  static constexpr std::size_t patience = 500;

  stopwatch clock_;
  const A* a_;
  std::pair<std::span<const T>, std::span<T>> operands_;
  solve_options options_;
  std::vector<std::string> methods_;
  buffer<T> guess_;
  buffer<T> best_x_;
  result best_;
  bool tried_ = false;
  std::size_t iterations_ = 0;
  double solve_seconds_ = 0;
};

}  // namespace detail

/// Solves A x = b from the first guess in x, on one process or many, with the method and preconditioner
/// that the options name or else with those that suit A. If a choice of its own fails it moves to the next.
/// `max_iterations` bounds all attempts together.
template <assembled_operator A, vector_of<value_t<A>> B, output_vector_of<value_t<A>> X>
result solve(const A& a, const B& b, X&& x, const solve_options& options = {}) {
  return detail::ladder<A>(a, detail::checked_operands(a, b, x, "solve"), options).run();
}

}  // namespace lacuna::inline LACUNA_ABI
