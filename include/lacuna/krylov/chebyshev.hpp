// The Chebyshev iteration (Golub and Varga, 1961), as CG's two recurrences with coefficients that come from
// the ends of the spectrum and not from inner products.
#pragma once

#include <cmath>
#include <optional>

#include <lacuna/krylov/cg.hpp>
#include <lacuna/krylov/ritz_values.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// The coefficients that make the residual the Chebyshev polynomial of an interval, for p = z + beta p and
/// x += alpha p.
template <number Real>
class chebyshev_steps {
 public:
  chebyshev_steps(const Real& low, const Real& high)
      : centre_((low + high) / Real(2)), radius_((high - low) / Real(2)), alpha_(Real(1) / centre_) {
    const auto ratio = convert<double>(magnitude(radius_ / centre_));
    rate_ = ratio / (1 + std::sqrt(1 - ratio * ratio));
  }

  [[nodiscard]] const Real& alpha() const { return alpha_; }

  /// Moves on to the next step, and returns its beta.
  Real advance() {
    const Real beta = radius_ * alpha_ * (radius_ * alpha_) / Real(++steps_ == 1 ? 2 : 4);
    alpha_ = Real(1) / (centre_ - beta / alpha_);
    return beta;
  }

  /// Whether a residual has fallen so much less than it should that the interval must miss some eigenvalues
  /// (Hageman and Young, 1981).
  [[nodiscard]] bool lags(const Real& reduction) const {
    return convert<double>(reduction) > 4 * std::pow(rate_, 0.75 * static_cast<double>(steps_));
  }

 private:
  Real centre_;
  Real radius_;
  Real alpha_;
  double rate_ = 0;
  std::size_t steps_ = 0;
};

/// Without a given spectrum it starts with a few steps of CG, which measure one. When convergence lags, the
/// residual is rich in what that missed, and a few more steps widen it.
template <class System>
class chebyshev_method {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;
  using with = typename System::with;

 public:
  static constexpr method_traits traits{.name = "chebyshev", .vectors = 2, .hermitian = true};

  chebyshev_method(System& /*s*/, const solve_options& options) : given_(options.spectrum) {}

  cycle_task<System> cycle(System& s, vec r, vec x, monitor<real_type>& watch) const {
    const vec p = s.scratch(0);
    const vec q = s.scratch(1);
    s.copy(p, s.precondition(r, p));
    coefficients step(given_, real(s.gain()), real(s.dot(r, p)));
    for (;;) {
      if (step.is_measuring()) {
        const auto [curvature] = co_await s.multiply(p, q, inner{p, q});
        if (const auto end = step.measure(real(curvature))) co_return *end;
      } else {
        co_await s.multiply(p, q);
      }
      const T alpha = step.alpha();
      auto next = s.change([=](auto i) { r[i] -= alpha * q[i]; }, r, q,
                           step.is_measuring() ? with::norm_and_rho : with::norm);
      const real_type residual = next.norm();
      if (const auto end = ends_with_step(s, watch, residual, x, alpha, p)) co_return *end;
      s.update([=, z = next.z(), beta = T(step.advance(next, residual))](auto i) {
        x[i] += alpha * p[i];
        p[i] = z[i] + beta * p[i];
      });
    }
  }

 private:
  class coefficients {
   public:
    coefficients(const spectrum& given, const real_type& gain, const real_type& rho)
        : adapts_(given.high == 0), rho_(rho) {
      if (!adapts_)
        steps_.emplace(gain * convert<real_type>(given.low), gain * convert<real_type>(given.high));
    }

    [[nodiscard]] bool is_measuring() const { return !steps_; }
    [[nodiscard]] const real_type& alpha() const { return steps_ ? steps_->alpha() : alpha_; }

    std::optional<cycle_end> measure(const real_type& curvature) {
      if (const auto end = unusable(rho_)) return end;
      if (const auto end = definite_.refutes(curvature)) return end;
      alpha_ = rho_ / curvature;
      if (!unit_) unit_ = real_type(1) / alpha_;
      const auto relative = convert<double>(alpha_ * *unit_);
      if (!(relative > 0)) return cycle_end::breakdown;
      ritz_.add(relative, convert<double>(beta_));
      return std::nullopt;
    }

    /// Returns the next beta, which is 0 where one kind of step gives way to the other.
    real_type advance(typename System::changed& next, const real_type& residual) {
      if (steps_ && !(adapts_ && steps_->lags(residual / start_))) return steps_->advance();
      beta_ = real_type(0);
      if (steps_) {
        steps_.reset();
        ritz_ = {};
        rho_ = next.rho();
      } else if (ritz_.steps() < ritz_values::most_steps) {
        beta_ = next.rho() / std::exchange(rho_, next.rho());
      } else {
        const spectrum seen = ritz_.extremes();
        known_ = {std::min(known_.low, 0.9 * seen.low), std::max(known_.high, 1.05 * seen.high)};
        steps_.emplace(*unit_ * convert<real_type>(known_.low), *unit_ * convert<real_type>(known_.high));
        start_ = residual;
      }
      return beta_;
    }

   private:
    bool adapts_;
    std::optional<chebyshev_steps<real_type>> steps_;
    real_type start_ = real_type(1);
    definiteness<real_type> definite_;
    ritz_values ritz_;
    std::optional<real_type> unit_;  // of the Ritz values, which keeps them positive and within range
    spectrum known_{HUGE_VAL, 0};
    real_type rho_;
    real_type alpha_ = real_type(0);
    real_type beta_ = real_type(0);
  };

  spectrum given_;
};

}  // namespace detail

/// `chebyshev(A, b, x, M, options)` solves a system whose M^-1 A has its eigenvalues in `options.spectrum`,
/// with one reduction an iteration, for the residual's norm. For a Hermitian definite A and M, it can find
/// the spectrum itself.
inline constexpr detail::solver<detail::chebyshev_method> chebyshev;

}  // namespace lacuna::inline LACUNA_ABI
