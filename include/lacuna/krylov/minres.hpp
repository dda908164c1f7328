// MINRES (Paige and Saunders, 1975).
#pragma once

#include <limits>

#include <lacuna/krylov/iterate.hpp>
#include <lacuna/krylov/least_squares.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// It minimises the residual in the norm of M^-1, so r is carried along to know its 2-norm. The Lanczos
/// vectors u and z = M^-1 u stay beta times too long, which spares a pass.
template <class System>
struct minres_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

  static constexpr method_traits traits{.name = "minres", .vectors = 6, .hermitian = true};

  static cycle_task<System> cycle(System& s, vec r, vec x, monitor<real_type>& watch) {
    vec u = s.scratch(0);
    vec last_u = s.scratch(1);
    vec w = s.scratch(2);
    vec last_w = s.scratch(3);
    vec q = s.scratch(4);  // A z, and then the next z
    vec spare = s.scratch(5);
    for (const vec each : std::array{last_u, w, last_w}) s.clear(each);
    s.copy(u, r);
    vec z = s.precondition(u, spare);
    const real_type square = real(s.dot(u, z));
    if (const auto end = unusable(square)) co_return *end;
    // With a negative definite M, it takes -M.
    const real_type sign(square < real_type(0) ? -1 : 1);
    real_type beta = square_root(sign * square);
    real_type last_beta = beta;
    tridiagonal_qr small(beta);

    for (bool first = true;; first = false) {
      const auto [zq] = co_await s.multiply(z, q, inner{z, q});
      const real_type alpha = real(zq) / beta / beta;
      const auto lanczos = [=, by_q = T(sign / beta), by_u = T(alpha / beta), by_last = T(beta / last_beta)](
                               auto i) { last_u[i] = by_q * q[i] - by_u * u[i] - by_last * last_u[i]; };
      auto next = s.change(lanczos, last_u, q, System::with::norm_and_rho);
      const real_type next_square = sign * next.rho();
      if (next_square < real_type(0)) co_return cycle_end::breakdown;  // M is indefinite
      const real_type next_beta = square_root(next_square);
      if (!is_finite(alpha + next_beta)) co_return cycle_end::non_finite;
      const column c = small.append(alpha, next_beta);
      if (c.is_singular || (first && is_extreme(c.pivot))) co_return cycle_end::breakdown;

      std::swap(u, last_u);
      std::swap(w, last_w);
      const auto step = [=, by_z = T(sign / beta / c.pivot), by_last = T(c.above / c.pivot),
                         by_older = T(c.two_above / c.pivot), length = T(c.phi), kept = T(c.sine * c.sine),
                         by_u = T(c.phi / c.pivot)](auto i) {
        w[i] = by_z * z[i] - by_last * last_w[i] - by_older * w[i];
        x[i] += length * w[i];
        r[i] = kept * r[i] - by_u * u[i];
      };
      const auto [rr] = s.update(step, inner{r, r});
      if (const auto end = watch.step(s.norm(r, rr))) co_return *end;
      if (const auto end = unusable(next_beta)) co_return *end;
      last_beta = std::exchange(beta, next_beta);
      z = next.z();
      std::swap(q, spare);
    }
  }

 private:
  /// A column of the triangle R, the sine of its rotation, and the step along its direction.
  struct column {
    real_type two_above;
    real_type above;
    real_type pivot;
    real_type sine;
    real_type phi;
    bool is_singular;
  };

  /// Factors the Lanczos matrix by reflections, a column at a time.
  class tridiagonal_qr {
   public:
    explicit tridiagonal_qr(const real_type& beta) : phi_(beta) {}

    column append(const real_type& diagonal, const real_type& below) {
      const real_type left = sine_ * above_ - cosine_ * diagonal;
      column c{two_above_, cosine_ * above_ + sine_ * diagonal, hypotenuse(magnitude(left), below), {}, {},
               {}};
      two_above_ = sine_ * below;
      above_ = -cosine_ * below;
      // hypot(left, above) is ||A r|| / ||r|| for the last residual, which no step reduces if that is 0.
      size_ = std::max(size_, hypotenuse(magnitude(diagonal), below));
      c.is_singular = !(real_type(16) * std::numeric_limits<real_type>::epsilon() * size_ <
                        hypotenuse(magnitude(left), magnitude(above_)));
      if (c.is_singular) return c;
      cosine_ = left / c.pivot;
      c.sine = sine_ = below / c.pivot;
      c.phi = cosine_ * phi_;
      phi_ = sine_ * phi_;
      return c;
    }

   private:
    real_type phi_;
    real_type cosine_ = real_type(-1);
    real_type sine_ = real_type(0);
    real_type above_ = real_type(0);
    real_type two_above_ = real_type(0);
    real_type size_ = real_type(0);
  };
};

}  // namespace detail

/// `minres(A, b, x, M, options)` solves a Hermitian system, which may be indefinite, in fixed memory. M must
/// be Hermitian and definite.
inline constexpr detail::solver<detail::minres_method> minres;

}  // namespace lacuna::inline LACUNA_ABI
