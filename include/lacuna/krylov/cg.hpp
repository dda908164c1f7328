// Conjugate gradients (Hestenes and Stiefel, 1952).
#pragma once

#include <limits>

#include <lacuna/krylov/iterate.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class System>
class cg_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

 public:
  static constexpr const char* name = "cg";

  cg_method(System& s, const solve_options& /*options*/) : p_(s.new_vector()), q_(s.new_vector()) {}

  cycle_end cycle(System& s, vec r, vec x, monitor<real_type>& watch) const {
    const vec p = p_;
    const vec q = q_;
    vec z = s.precondition(r, q);  // q is free whenever z is needed
    real_type rho = real(s.update([=](auto i) { p[i] = z[i]; }, inner{r, p})[0]);
    std::optional<bool> negative;
    for (;;) {
      if (const auto end = unusable(rho)) return *end;
      const real_type curvature = real(s.multiply(p, q, inner{p, q})[0]);
      if (const auto end = unusable(curvature)) return *end;
      if (!negative) negative = curvature < real_type(0);
      if (*negative != (curvature < real_type(0))) return cycle_end::breakdown;  // A is indefinite

      const T alpha = rho / curvature;
      const auto [rr] = s.update([=](auto i) { r[i] -= alpha * q[i]; }, inner{r, r});
      const real_type residual = s.norm(r, rr);
      // From about 1 it can grow only to the root of A's condition number, so past 1 / epsilon A is singular.
      if (is_finite(residual) && real_type(1) < residual * std::numeric_limits<real_type>::epsilon())
        return cycle_end::breakdown;
      if (const auto end = watch.step(residual)) {
        s.update([=](auto i) { x[i] += alpha * p[i]; });
        return *end;
      }

      z = s.precondition(r, q);
      const real_type next_rho = real(z.data == r.data ? rr : s.dot(r, z));
      const T beta = next_rho / std::exchange(rho, next_rho);
      s.update([=](auto i) {
        x[i] += alpha * p[i];
        p[i] = z[i] + beta * p[i];
      });
    }
  }

 private:
  vec p_;
  vec q_;
};

}  // namespace detail

/// `cg(A, b, x, M, options)` solves a Hermitian definite system with a preconditioner of the same kind.
/// x holds the first guess. M and the options may be left out.
inline constexpr detail::solver<detail::cg_method> cg;

}  // namespace lacuna::inline LACUNA_ABI
