// Conjugate gradients (Hestenes and Stiefel, 1952).
#pragma once

#include <lacuna/krylov/iterate.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Watches for the signs that A is not definite.
template <number Real>
class definiteness {
 public:
  /// Why the cycle must end at a curvature (p, A p), if it must.
  std::optional<cycle_end> refutes(const Real& curvature) {
    if (const auto end = unusable(curvature)) return end;
    if (!negative_) negative_ = curvature < Real(0);
    return *negative_ == (curvature < Real(0)) ? std::nullopt : std::optional(cycle_end::breakdown);
  }

 private:
  std::optional<bool> negative_;
};

/// Counts the step x += alpha p, which left this residual. If that ends the cycle, it also takes the step,
/// which otherwise waits for the next update of p.
template <class System, class T, class Vec>
std::optional<cycle_end> ends_with_step(System& s, monitor_for<System>& watch, const real_t<T>& residual,
                                        Vec x, const T& alpha, Vec p) {
  if (has_blown_up(residual)) return cycle_end::breakdown;
  const auto end = watch.step(residual);
  if (end) s.add(x, alpha, p);
  return end;
}

/// Besides the matrix and M, an iteration reads 7 vectors and writes 5, in three passes.
template <class System>
struct cg_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

  static constexpr method_traits traits{.name = "cg", .vectors = 2, .hermitian = true};

  static cycle_task<System> cycle(System& s, vec r, vec x, monitor<real_type>& watch) {
    const vec p = s.scratch(0);
    const vec q = s.scratch(1);  // A p, and then M^-1 r
    s.copy(p, s.precondition(r, p));
    real_type rho = real(s.dot(r, p));
    for (definiteness<real_type> definite;;) {
      if (const auto end = unusable(rho)) co_return *end;
      const auto [curvature] = co_await s.multiply(p, q, inner{p, q});
      if (const auto end = definite.refutes(real(curvature))) co_return *end;

      const T alpha = rho / real(curvature);
      auto next = s.change([=](auto i) { r[i] -= alpha * q[i]; }, r, q, System::with::norm_and_rho);
      if (const auto end = ends_with_step(s, watch, next.norm(), x, alpha, p)) co_return *end;

      const T beta = next.rho() / rho;
      rho = next.rho();
      s.update([=, z = next.z()](auto i) {
        x[i] += alpha * p[i];
        p[i] = z[i] + beta * p[i];
      });
    }
  }
};

}  // namespace detail

/// `cg(A, b, x, M, options)` solves a Hermitian definite system with a preconditioner of the same kind.
/// x holds the first guess. M and the options may be left out.
inline constexpr detail::solver<detail::cg_method> cg;

}  // namespace lacuna::inline LACUNA_ABI
