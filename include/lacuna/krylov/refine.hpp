// Iterative refinement (Wilkinson, 1963) and GMRES-based refinement (Carson and Higham, 2018).
//
// Their three precisions are those of their operands: M is stored in its own, x has the working precision,
// and `approximated` brings a wider one for the residual.
#pragma once

#include <lacuna/krylov/gmres.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class System>
struct refine_method {
  using vec = typename System::vec;

  static constexpr method_traits traits{.name = "refine"};

  static cycle_task<System> cycle(System& s, vec r, vec x, monitor_for<System>& watch) {
    s.copy(x, s.precondition(r, x));
    watch.step_unseen();
    watch.corrected_by(s.norm(x));
    co_return cycle_end::refined;
  }
};

template <class System>
struct gmres_refine_method : gmres_method<System> {
  static constexpr method_traits traits{.name = "gmres_refine"};
  gmres_refine_method(System& s, const solve_options& options)
      : gmres_method<System>(s, options, false, options.inner_rtol) {}
};

}  // namespace detail

/// `refine(A, b, x, M, options)` repeats x += M^-1 (b - A x). M must be near A, such as its LU factors in a
/// lower precision or an inner solve. It stagnates when neither the residual nor the correction halves in
/// `options.patience` steps.
inline constexpr detail::solver<detail::refine_method> refine;

/// `refine`, with each correction from a cycle of GMRES with M that ends at `options.inner_rtol`. It
/// converges with a far poorer M. The iterations that it counts are those of GMRES.
inline constexpr detail::solver<detail::gmres_refine_method> gmres_refine;

}  // namespace lacuna::inline LACUNA_ABI
