// Two forms of conjugate gradients whose reductions run behind other work.
#pragma once

#include <lacuna/krylov/cg.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// After Demmel, Heath and van der Vorst, 1993.
template <class System>
struct delayed_cg_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

  static constexpr method_traits traits{
      .name = "delayed_cg", .vectors = 3, .hermitian = true, .needs = {.halves = true}};

  static cycle_task<System> cycle(System& s, vec r, vec x, monitor<real_type>& watch) {
    vec p = s.scratch(0);
    vec last_p = s.scratch(1);
    const vec q = s.scratch(2);
    s.copy(p, s.precondition(r, p));
    real_type rho = real(s.dot(r, p));
    T alpha(0);
    for (definiteness<real_type> definite;;) {
      co_await s.start_multiply(p, q, inner{p, q});
      if (alpha != T(0)) s.add(x, alpha, last_p);
      const real_type curvature = real(s.template await_sums<1>()[0]);
      if (const auto end = unusable(rho)) co_return *end;
      if (const auto end = definite.refutes(curvature)) co_return *end;

      alpha = rho / curvature;
      auto next = s.change_hiding_sums([=](auto i) { r[i] -= alpha * q[i]; }, r, q, last_p);
      if (const auto end = ends_with_step(s, watch, next.norm(), x, alpha, p)) co_return *end;

      std::swap(p, last_p);
      s.update([=, beta = T(next.rho() / rho), z = next.z()](auto i) { p[i] = z[i] + beta * last_p[i]; });
      rho = next.rho();
    }
  }
};

/// Ghysels and Vanroose, 2014. With u = M^-1 r and w = A u, it also carries A p, M^-1 A p and A M^-1 A p by
/// recurrences, so that all the inner products can be taken ahead of the product.
template <class System>
struct pipelined_cg_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

  static constexpr method_traits traits{.name = "pipelined_cg", .vectors = 8, .hermitian = true};

  static cycle_task<System> cycle(System& s, vec r, vec x, monitor<real_type>& watch) {
    const vec u = s.scratch(0);
    const vec w = s.scratch(1);
    const vec n = s.scratch(2);
    const vec p = s.scratch(3);
    const vec ap = s.scratch(4);
    const vec map = s.scratch(5);
    const vec amap = s.scratch(6);
    for (const vec each : std::array{p, ap, map, amap}) s.clear(each);
    s.copy(u, s.precondition(r, u));
    co_await s.multiply(u, w);
    s.pass({}, std::array{inner{r, u}, inner{w, u}, inner{r, r}});
    s.partial().start(3);

    definiteness<real_type> definite;
    plateau level;
    real_type last_rho(0);
    real_type last_curvature(0);
    for (bool first = true;; first = false) {
      const vec m = s.precondition(w, s.scratch(7));
      co_await s.multiply(m, n);
      const auto sums = s.template await_sums<3>();
      if (!first) {
        const real_type residual = s.norm(r, sums[2]);
        if (const auto end = watch.step(residual)) co_return *end;
        if (level.is_reached_at(residual)) co_return cycle_end::restart;
      }

      const real_type rho = real(sums[0]);
      if (const auto end = unusable(rho)) co_return *end;
      const real_type ratio = first ? real_type(0) : rho / last_rho;
      const real_type curvature = real(sums[1]) - ratio * ratio * last_curvature;
      if (const auto end = definite.refutes(curvature)) co_return *end;
      // A curvature that is all cancellation says that A is singular, or that the recurrences have drifted.
      if (magnitude(curvature) < real_type(16) * epsilon * magnitude(sums[1]) ||
          (first && is_extreme(curvature / rho)))
        co_return cycle_end::breakdown;
      last_rho = rho;
      last_curvature = curvature;
      s.start_update(
          [=, alpha = T(rho / curvature), beta = T(ratio)](auto i) {
            amap[i] = n[i] + beta * amap[i];
            map[i] = m[i] + beta * map[i];
            ap[i] = w[i] + beta * ap[i];
            p[i] = u[i] + beta * p[i];
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
            u[i] -= alpha * map[i];
            w[i] -= alpha * amap[i];
          },
          inner{r, u}, inner{w, u}, inner{r, r});
    }
  }

 private:
  static inline const real_type epsilon = std::numeric_limits<real_type>::epsilon();

  // Rounding in the recurrences stops the residual well above where the textbook's stops, and a restart from
  // the true one mends that.
  class plateau {
   public:
    bool is_reached_at(const real_type& residual) {
      ++steps_;
      if (residual < mark_ / real_type(2)) {
        mark_ = residual;
        marked_at_ = steps_;
      }
      return mark_ * mark_ * mark_ < epsilon && steps_ > marked_at_ + 50 + marked_at_ / 4;
    }

   private:
    real_type mark_ = real_type(1);
    std::size_t steps_ = 0;
    std::size_t marked_at_ = 0;
  };
};

}  // namespace detail

/// `cg` with the same iterates, whose update of x runs while the ranks add up (p, A p). With a factored
/// preconditioner, the other sums run behind its second sweep.
inline constexpr detail::solver<detail::delayed_cg_method> delayed_cg;

/// `cg` with one reduction an iteration, which runs behind the preconditioner and the product. It moves twice
/// as many vectors, so it pays where the network's latency dominates.
inline constexpr detail::solver<detail::pipelined_cg_method> pipelined_cg;

}  // namespace lacuna::inline LACUNA_ABI
