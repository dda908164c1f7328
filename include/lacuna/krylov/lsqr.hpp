// LSQR (Paige and Saunders, 1982), preconditioned from the right.
#pragma once

#include <limits>

#include <lacuna/krylov/iterate.hpp>
#include <lacuna/krylov/least_squares.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class System>
class lsqr_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

 public:
  static constexpr method_traits traits{
      .name = "lsqr", .vectors = 1, .rectangular = true, .needs = {.adjoint = true}};

  lsqr_method(System& s, const solve_options& options)
      : tolerance_(std::max(convert<real_type>(options.rtol), std::numeric_limits<real_type>::epsilon())),
        v_(s.domain().new_vector()),
        w_(s.domain().new_vector()),
        t_(s.domain().new_vector()),
        z_(s.domain().new_vector()) {}

  cycle_task<System> cycle(System& s, vec u, vec x, monitor<real_type>& watch) {
    const vec q = s.scratch(0);
    const vec w = w_;
    real_type phi = s.norm(u);
    s.domain().clear(v_);
    s.domain().clear(w);
    real_type alpha = next_v(s, u, phi);
    // u is the true residual, so this test of ||A^H r|| <= rtol ||A|| ||r|| rests on no recurrence.
    const real_type slope = stretch_;
    if (!is_finite(slope + alpha)) co_return cycle_end::non_finite;
    if (!(tolerance_ * a_norm_ < slope)) co_return cycle_end::least_squares;
    if (alpha == real_type(0)) co_return cycle_end::breakdown;

    const real_type first_alpha = alpha;
    real_type diagonal = alpha;
    real_type carried(0);
    for (;;) {
      const vec z = s.precondition(v_, z_);
      s.domain().update([=, by_w = T(carried)](auto i) { w[i] = z[i] - by_w * w[i]; });
      co_await s.multiply(z, q);
      const auto [uu] = s.update([=, by_u = T(alpha)](auto i) { u[i] = q[i] - by_u * u[i]; }, inner{u, u});
      const real_type beta = s.norm(u, uu);
      alpha = next_v(s, u, beta);

      const real_type pivot = hypotenuse(magnitude(diagonal), beta);
      if (const auto end = unusable(pivot)) co_return *end;
      const real_type cosine = diagonal / pivot;
      const real_type sine = beta / pivot;
      s.domain().add(x, T(cosine * phi / pivot), w);
      phi = sine * phi;
      diagonal = -cosine * alpha;
      carried = sine * alpha / pivot;
      if (const auto end = watch.step(phi)) co_return *end;
      // The recurrence knows ||(A M^-1)^H r|| / ||r||, which must fall as far as the slope has to.
      if (!(tolerance_ * (a_norm_ / slope) < real_type(2) * (magnitude(diagonal) / first_alpha)))
        co_return cycle_end::reached_target;
    }
  }

 private:
  // Half a step of the bidiagonalisation: u /= beta, and alpha v = M^-H A^H u - beta v. Returns alpha.
  real_type next_v(System& s, vec u, const real_type& beta) {
    if (unusable(beta)) return beta;
    auto& domain = s.domain();
    s.assign(u, T(real_type(1) / beta), u);
    s.multiply_adjoint(u, t_);
    const auto [vv, tt] = domain.update(
        [v = v_, z = s.precondition_adjoint(t_, z_), by_v = T(beta)](auto i) { v[i] = z[i] - by_v * v[i]; },
        inner{v_, v_}, inner{t_, t_});
    stretch_ = domain.norm(t_, tt);
    a_norm_ = std::max(a_norm_, stretch_);
    const real_type alpha = domain.norm(v_, vv);
    if (!unusable(alpha)) domain.assign(v_, T(real_type(1) / alpha), v_);
    return alpha;
  }

  real_type tolerance_;
  real_type stretch_ = real_type(0);  // ||A^H u|| for the last u
  real_type a_norm_ = real_type(0);   // the largest of those, which is at most ||A||
  vec v_;
  vec w_;
  vec t_;
  vec z_;
};

}  // namespace detail

/// `lsqr(A, b, x, M, options)` minimises ||b - A x|| for an A of any shape. Where the minimum is above the
/// tolerance, it ends with `status::least_squares`. M acts on vectors like x, and needs a transpose.
inline constexpr detail::solver<detail::lsqr_method> lsqr;

}  // namespace lacuna::inline LACUNA_ABI
