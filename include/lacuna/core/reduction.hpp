// The reduction axis: how the partial sums of threads and ranks become one.
#pragma once

#include <concepts>
#include <type_traits>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI {

namespace mpi {
class communicator;
class partial_sums;
}  // namespace mpi

/// A policy whose `sum(group, values)` leaves the same total in `values` on every rank.
template <class R>
concept sums_over_ranks =
    requires(const mpi::communicator& group, const mpi::partial_sums& values) { R::sum(group, values); };

/// A way to add up dot products and norms. It has a `sum` of its own, or leaves that to `MPI_Allreduce`
/// and only says whether the terms are added `exact`ly.
template <class R>
concept reduction_policy = sums_over_ranks<R> || requires { std::bool_constant<R::exact>{}; };

namespace reduce {

/// Threads add up in their order, and ranks through `MPI_Allreduce`. This is the default.
struct allreduce {
  static constexpr bool exact = false;
};

/// The terms are added without rounding, so no split among ranks or threads can change a bit of the result.
struct reproducible {
  static constexpr bool exact = true;
};

}  // namespace reduce

namespace detail {

template <class R>
concept exact_reduction = reduction_policy<R> && R::exact;

/// For a `stand_in`.
template <class R>
struct checked_reduction : std::conditional<reduction_policy<R>, R, reduce::allreduce> {
  static void require() {
    constexpr bool is_valid = reduction_policy<R>;
    static_assert(is_valid,
                  "lacuna: a reduction policy is one of reduce::, or has a static sum(group, values)");
  }
};

}  // namespace detail

/// A reduction policy as a value, such as `reduce::reproducible{}` among a solver's options.
struct any_reduction {
  bool is_chosen = false;
  bool is_exact = false;
  void (*over_ranks)(const mpi::communicator&, const mpi::partial_sums&) = nullptr;

  /// No choice, which leaves a space the policy that it has.
  any_reduction() = default;

  template <reduction_policy Reduce>
  any_reduction(Reduce /*policy*/)  // NOLINT(*-explicit-*): a policy converts at the call
      : any_reduction(of<Reduce>()) {}

  template <reduction_policy Reduce>
  static any_reduction of() {
    any_reduction made;
    made.is_chosen = true;
    made.is_exact = detail::exact_reduction<Reduce>;
    if constexpr (sums_over_ranks<Reduce>) {
      made.over_ranks = [](const mpi::communicator& group, const mpi::partial_sums& values) {
        Reduce::sum(group, values);
      };
    }
    return made;
  }
};

}  // namespace lacuna::inline LACUNA_ABI
