// BiCGStab (van der Vorst, 1992), preconditioned from the right.
#pragma once

#include <limits>

#include <lacuna/krylov/iterate.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// An iteration is four passes: two products, and two applications of M with the updates inside them. The
/// inner products of the next residual follow from those of the second product, so it has three reductions.
template <class System>
struct bicgstab_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;
  using with = typename System::with;

  static constexpr method_traits traits{.name = "bicgstab", .vectors = 6};

  static cycle_task<System> cycle(System& s, vec r, vec x, monitor<real_type>& watch) {
    const vec shadow = s.scratch(0);
    const vec p = s.scratch(1);
    const vec v = s.scratch(2);
    const vec t = s.scratch(3);
    T rho(0);
    real_type noise(0);  // in an inner product with the shadow, for each unit of the other vector's norm
    const auto start_afresh = [&] {
      s.copy(shadow, r);
      s.copy(p, r);
      rho = s.dot(r, r);
      noise = real_type(2) * std::numeric_limits<real_type>::epsilon() * square_root(real(rho));
      return s.precondition(p, s.scratch(4));
    };
    vec y = start_afresh();
    for (bool is_fresh = true;;) {
      const auto [sigma] = co_await s.multiply(y, v, inner{shadow, v});
      if (sigma == T(0) && !std::exchange(is_fresh, true)) {
        y = start_afresh();
        continue;
      }
      if (const auto end = unusable(sigma)) co_return *end;
      const T alpha = rho / sigma;
      auto half = s.change([=](auto i) { r[i] -= alpha * v[i]; }, r, s.scratch(5), with::norm);
      const real_type half_way = half.norm();
      const auto stop_half_way = [&](cycle_end reason) {
        s.add(x, alpha, y);
        return watch.step(half_way).value_or(reason);
      };
      if (watch.is_reached(half_way)) co_return stop_half_way(cycle_end::reached_target);

      const vec z = half.z();
      const auto [tr, tt, shadow_r, shadow_t] =
          co_await s.multiply(z, t, inner{t, r}, inner{t, t}, inner{shadow, r}, inner{shadow, t});
      const T omega = tt == T(0) ? tt : tr / tt;
      if (const auto end = unusable(omega)) co_return stop_half_way(*end);

      const T next_rho = shadow_r - omega * shadow_t;
      const T beta = next_rho / std::exchange(rho, next_rho) * (alpha / omega);
      // r loses its part along t, and Pythagoras gives what is left, unless that is next to nothing.
      const real_type cosine = magnitude(tr) / square_root(real(tt)) / half_way;
      const real_type left = std::max(real_type(1) - cosine * cosine, least_left);
      const auto step = [=](auto i) {
        x[i] += alpha * y[i] + omega * z[i];
        r[i] -= omega * t[i];
        p[i] = r[i] + beta * (p[i] - omega * v[i]);
      };
      auto direction = s.change(step, p, s.scratch(4), with::nothing);
      if (const auto end = watch.step(left == least_left ? s.norm(r) : half_way * square_root(left)))
        co_return *end;
      // Once r is orthogonal to the shadow to within rounding, the coefficients would be arbitrary.
      is_fresh = !(noise * half_way < magnitude(rho));
      y = is_fresh ? start_afresh() : direction.z();
    }
  }

 private:
  static inline const real_type least_left = convert<real_type>(1e-3);
};

}  // namespace detail

/// `bicgstab(A, b, x, M, options)` solves a general square system in fixed memory, with two products an
/// iteration. x holds the first guess. M and the options may be left out.
inline constexpr detail::solver<detail::bicgstab_method> bicgstab;

}  // namespace lacuna::inline LACUNA_ABI
