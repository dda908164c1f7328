// The preconditioners and methods that `solve` tries, from the likeliest to the strongest.
#pragma once

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include <lacuna/automatic/named_preconditioner.hpp>
#include <lacuna/automatic/ordered_lu.hpp>
#include <lacuna/automatic/probe.hpp>
#include <lacuna/krylov/options.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// What an inspection found. It is the same on every rank.
struct findings {
  std::size_t rows = 0;
  std::size_t entries = 0;
  bool is_square = true;
  bool hermitian = false;
  bool elliptic = false;
  bool dominant = false;
  bool constant_null_space = false;

  friend bool operator==(const findings&, const findings&) = default;

  [[nodiscard]] std::string describe() const {
    return text("A has ", rows, " rows and ", entries, " entries", hermitian ? ", and is Hermitian" : "",
                constant_null_space ? "; it maps constants to zero"
                : elliptic          ? "; its rows sum to about zero"
                : dominant          ? "; its diagonal dominates"
                                    : "");
  }
};

/// Collective. It probes A only if the options leave a choice.
template <assembled_operator A>
findings inspect(const A& a, const solve_options& options, workspace& memory) {
  findings found{a.range_space().global_size(), a.local().entries()};
  a.range_space().sum(std::span(&found.entries, 1));
  if constexpr (requires { std::size_t{a.entries()}; }) found.entries = a.entries();
  found.is_square = found.rows == a.domain_space().global_size();
  if (!found.is_square || (options.method != "automatic" && options.precond != "automatic")) return found;
  probe<A> products(a, memory);
  found.hermitian = products.seems_hermitian();
  found.elliptic = products.seems_elliptic();
  found.dominant = !found.elliptic && products.seems_dominant();
  found.constant_null_space = found.hermitian && found.elliptic && products.annihilates_constants();
  return found;
}

/// A preconditioner, and the methods to try with it.
template <assembled_operator A>
struct rung {
  std::string name;
  std::function<chosen_preconditioner<A>(const A&)> make;
  std::vector<std::string> methods;
  std::size_t patience = 500;
  bool is_hermitian = true;  // if A is
  bool is_nearly_exact = false;
  std::size_t most_iterations = SIZE_MAX;
};

template <assembled_operator A>
class ladder {
  using T = value_t<A>;
  using chosen = chosen_preconditioner<A>;

 public:
  ladder(const findings& found, const solve_options& options, amg_options for_amg)
      : found_(found), options_(options), for_amg_(std::move(for_amg)) {
    // One step of Jacobi is stable under convection, where a Chebyshev polynomial need not be. With long
    // rows, a second step also costs more than it saves.
    const bool one_is_better =
        !found.hermitian || (found.entries > 12 * found.rows && for_amg_.near_null_space.empty());
    if (for_amg_.sweeps == 0 && one_is_better && options.method == "automatic") for_amg_.sweeps = 1;
  }

  [[nodiscard]] std::vector<rung<A>> rungs() && {
    if (options_.precond != "automatic" || !found_.is_square) {
      add_named(options_.precond == "automatic" ? "none" : options_.precond, all_methods(), 500);
      return std::move(rungs_);
    }
    // The residual of a sound ILU solve can take about as many iterations to halve as the grid is wide.
    const auto width =
        static_cast<std::size_t>(std::clamp(std::sqrt(static_cast<double>(found_.rows)) / 2, 60.0, 500.0));
    const std::vector<std::string> short_recurrence{found_.hermitian ? "cg" : "bicgstab"};
    if (found_.dominant) {
      add_named("jacobi", short_recurrence, 8);
      if (options_.method == "automatic") rungs_.back().most_iterations = 100;
    }
    if (found_.rows >= least_for_amg && (found_.elliptic || !for_amg_.near_null_space.empty()))
      add_named("amg", short_recurrence, 40);
    if constexpr (std::same_as<T, double>) {
      if (found_.entries >= least_for_float)
        add({"ilu0", [](const A& a) { return chosen::from([&] { return ilu0<float>(a); }); },
             short_recurrence, width});
    }
    if (rungs_.empty() || rungs_.back().name != "ilu0" || !found_.hermitian)
      add_named("ilu0", short_recurrence, width);
    add_strong_ones(width);
    add_named("jacobi", all_methods(), 500);
    add_named("none", all_methods(), 500);
    return std::move(rungs_);
  }

 private:
  static constexpr std::size_t least_for_amg = 20'000;  // rows
  static constexpr std::size_t least_for_float =
      2'000'000;  // entries, from which the factors leave the cache

  [[nodiscard]] std::vector<std::string> all_methods() const {
    if (found_.hermitian) return {"cg", "bicgstab", "gmres"};
    return {"bicgstab", "gmres"};
  }

  void add(rung<A> next) {
    if (options_.method != "automatic") next.methods = {options_.method};
    rungs_.push_back(std::move(next));
  }

  void add_named(const std::string& name, std::vector<std::string> methods, std::size_t patience) {
    const auto make = [name, for_amg = name == "amg" ? for_amg_ : amg_options{}](const A& a) {
      return named_preconditioner(name, a, {}, for_amg);
    };
    add({name, make, std::move(methods), patience});
  }

  void add_strong_ones(std::size_t patience) {
    using lu = ordered_lu<T>;
    const double budget = options_.memory_budget;
    const auto with_fill = [budget, rows = found_.rows](const A& a) {
      const auto& home = a.range_space();
      const double share = budget * static_cast<double>(home.size() + 1) / static_cast<double>(rows + 1);
      chosen made;
      home.agree([&] {
        made = chosen::from([&] { return lu(a.local().to_rows(), home.threads(), share, false); });
      });
      return made;
    };
    const auto whole = [budget](const A& a) {
      return chosen::from([&] { return last_resort_for(a, budget); });
    };
    const bool is_small = lu::fill_within(budget, found_.entries) >= lu::least_fill;
    add({"ilut", with_fill, {"bicgstab"}, patience, false});
    if (options_.method == "automatic" && is_small) {
      // With the last resort at hand, slow progress is not worth waiting for.
      for (rung<A>& weaker : rungs_) weaker.most_iterations = std::min(weaker.most_iterations, 8 * patience);
    }
    if (is_small) add({"lu", whole, {"gmres"}, 100, false, true});
    if (options_.method != "automatic") return;
    if (is_small) add_named("ilu0", {found_.hermitian ? "cg" : "bicgstab"}, 500);
    add({"ilut", with_fill, {"gmres"}, 500, false});
  }

  const findings& found_;
  const solve_options& options_;
  amg_options for_amg_;
  std::vector<rung<A>> rungs_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
