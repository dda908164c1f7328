// BiCGStab (van der Vorst, 1992), preconditioned from the right.
#pragma once

#include <lacuna/krylov/iterate.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class System>
class bicgstab_method {
  using T = typename System::value_type;
  using vec = typename System::vec;

 public:
  static constexpr const char* name = "bicgstab";

  bicgstab_method(System& s, const solve_options& /*options*/)
      : vectors_{s.new_vector(), s.new_vector(), s.new_vector(),
                 s.new_vector(), s.new_vector(), s.new_vector()} {}

  cycle_end cycle(System& s, vec r, vec x, monitor<real_t<T>>& watch) const {
    const vec shadow = vectors_[0];
    const vec p = vectors_[1];
    const vec v = vectors_[2];
    const vec t = vectors_[3];
    T rho = s.update(
        [=](auto i) {
          shadow[i] = r[i];
          p[i] = r[i];
        },
        inner{r, r})[0];
    for (;;) {
      const vec y = s.precondition(p, vectors_[4]);
      const auto [sigma] = s.multiply(y, v, inner{shadow, v});
      if (const auto end = unusable(sigma)) return *end;
      const T alpha = rho / sigma;
      const auto [half_square] = s.update([=](auto i) { r[i] -= alpha * v[i]; }, inner{r, r});
      const auto half_way = s.norm(r, half_square);
      const auto stop_half_way = [&](cycle_end reason) {
        s.update([=](auto i) { x[i] += alpha * y[i]; });
        return watch.step(half_way).value_or(reason);
      };
      if (watch.is_reached(half_way)) return stop_half_way(cycle_end::reached_target);

      const vec z = s.precondition(r, vectors_[5]);
      const auto [tr, tt] = s.multiply(z, t, inner{t, r}, inner{t, t});
      const T omega = tt == T(0) ? tt : tr / tt;
      if (const auto end = unusable(omega)) return stop_half_way(*end);
      const auto [rr, next_rho] = s.update(
          [=](auto i) {
            x[i] += alpha * y[i] + omega * z[i];
            r[i] -= omega * t[i];
          },
          inner{r, r}, inner{shadow, r});
      if (const auto end = watch.step(s.norm(r, rr))) return *end;
      if (const auto end = unusable(next_rho)) return *end;

      const T beta = next_rho / std::exchange(rho, next_rho) * (alpha / omega);
      s.update([=](auto i) { p[i] = r[i] + beta * (p[i] - omega * v[i]); });
    }
  }

 private:
  std::array<vec, 6> vectors_;
};

}  // namespace detail

/// `bicgstab(A, b, x, M, options)` solves a general square system in fixed memory, with two products an
/// iteration. x holds the first guess. M and the options may be left out.
inline constexpr detail::solver<detail::bicgstab_method> bicgstab;

}  // namespace lacuna::inline LACUNA_ABI
