// The one convergence monitor.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include <lacuna/krylov/result.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Why a method's cycle ended.
enum class cycle_end : std::uint8_t {
  reached_target,
  restart,
  refined,      ///< one step of a refinement is done
  interrupted,  ///< by the iteration limit or the callback
  stalled,
  least_squares,
  breakdown,
  non_finite
};

/// Follows two residuals. A method's own, which may drift, only ends a cycle. The true one, computed
/// between cycles, alone decides how the solve ends.
template <number Real>
class monitor {
 public:
  /// `listener`, if any, is told of each iteration.
  monitor(const solve_options& options, function_ref<void(progress&)> listener)
      : options_(&options), listener_(listener) {
    if (options.history) history_.reserve(std::min<std::size_t>(options.max_iterations, 16'384) + 1);
  }

  void aim_for(const Real& b_norm) {
    b_norm_ = b_norm;
    target_ = std::max(convert<Real>(options_->rtol) * b_norm, convert<Real>(options_->atol));
  }

  [[nodiscard]] bool meets_target(const Real& residual) const { return !(target_ < residual); }

  /// Whether rounding errors of this size take well over half of b's digits, and could swallow whole terms.
  [[nodiscard]] bool is_drowned_by(const Real& noise) const {
    return Real(64) * square_root(std::numeric_limits<Real>::epsilon()) * b_norm_ < noise;
  }

  /// Whether rounding errors of about half this size would exceed the target, and those of b itself.
  [[nodiscard]] bool is_swamped_by(const Real& noise) const {
    return is_finite(noise) &&
           Real(2) * std::max(target_, Real(4) * std::numeric_limits<Real>::epsilon() * b_norm_) < noise;
  }

  /// The status that the solve ends with, given the true residual and how the last cycle ended, if any did.
  std::optional<status> judge(const Real& residual, std::optional<cycle_end> last) {
    report(residual);
    misled_ = last && estimate_ < residual * convert<Real>(0.9);
    if (!is_finite(residual) || !is_finite(b_norm_)) return status::non_finite;
    if (meets_target(residual)) return status::converged;
    if (stopped_) return status::stopped;
    if (last == cycle_end::non_finite) return status::non_finite;
    if (last == cycle_end::least_squares) return status::least_squares;
    const auto fell_below = [&](double factor) { return residual < convert<Real>(factor) * best_; };
    if (last == cycle_end::breakdown && !fell_below(0.9)) return status::breakdown;
    if (iterations_ >= options_->max_iterations) return status::iteration_limit;
    if (last == cycle_end::stalled || (last == cycle_end::restart && !fell_below(1)))
      return status::stagnation;
    if (last == cycle_end::reached_target) {
      // Rounding has parted the two residuals. A fresh cycle mends that, unless x is as good as it can be.
      drifted_ = true;
      if (!fell_below(0.9) && ++fruitless_ == 3) return status::stagnation;
    }
    if (last == cycle_end::refined && !is_refining(residual)) return status::stagnation;
    best_ = last ? std::min(best_, residual) : residual;
    return std::nullopt;
  }

  /// Starts a cycle in which the method sees the residual divided by `scale`.
  void begin_cycle(const Real& scale) { scale_ = scale; }

  /// Whether a method's residual is small enough to end the cycle.
  [[nodiscard]] bool is_reached(const Real& residual) const {
    return !((drifted_ ? target_ / Real(2) : target_) < residual * scale_);
  }

  /// Whether the last cycle's own residual ended well below the true one.
  [[nodiscard]] bool was_misled() const { return misled_; }

  /// Counts an iteration, and says whether the cycle ends with it.
  std::optional<cycle_end> step(const Real& residual) {
    ++iterations_;
    report(estimate_ = residual * scale_);
    if (!is_finite(residual)) return cycle_end::non_finite;
    if (is_reached(residual)) return cycle_end::reached_target;
    if (stopped_ || iterations_ >= options_->max_iterations) return cycle_end::interrupted;
    if (halving_.has_halved(estimate_)) halved_at_ = iterations_;
    const std::size_t patience = is_refinement_ ? 0 : std::size_t{options_->patience};
    if (patience != 0 && iterations_ - halved_at_ > std::max(patience, halved_at_)) return cycle_end::stalled;
    return std::nullopt;
  }

  /// For a refinement: says so, counts an iteration that has no residual of its own, and notes the norm of a
  /// step's correction.
  void expect_refinement() { is_refinement_ = true; }
  void step_unseen() { ++iterations_; }
  void corrected_by(const Real& size) { correction_ = size * scale_; }

  [[nodiscard]] result outcome(status end, const Real& residual) && {
    return {.status = end,
            .iterations = iterations_,
            .residual = convert<double>(residual),
            .relative_residual = relative(residual),
            .history = std::move(history_)};
  }

 private:
  class halving {
   public:
    /// Since the last time that it had. The first size counts.
    bool has_halved(const Real& size) {
      if (mark_ && !(size < *mark_ / Real(2))) return false;
      mark_ = size;
      return true;
    }

   private:
    std::optional<Real> mark_;
  };

  // With an ill-conditioned A, the error still falls when the residual is down to rounding.
  bool is_refining(const Real& residual) {
    const bool by_residual = refined_residuals_.has_halved(residual);
    const bool by_correction = corrections_.has_halved(correction_);
    fruitless_ = by_residual || by_correction ? 0 : fruitless_ + 1;
    return fruitless_ < (options_->patience == 0U ? 5 : std::size_t{options_->patience});
  }

  [[nodiscard]] double relative(const Real& residual) const {
    return residual == Real(0) ? 0 : convert<double>(residual / b_norm_);
  }

  // The true residual takes the estimate's place in the history, and the listener hears only the first.
  void report(const Real& residual) {
    if (options_->history) {
      history_.resize(iterations_ + 1);
      history_.back() = convert<double>(residual);
    }
    if (!listener_ || std::exchange(reported_, iterations_ + 1) > iterations_) return;
    progress now{iterations_, convert<double>(residual), relative(residual)};
    listener_(now);
    stopped_ = now.stops;
  }

  const solve_options* options_;
  function_ref<void(progress&)> listener_;
  std::vector<double> history_;
  Real b_norm_ = Real(0);
  Real target_ = Real(0);
  Real scale_ = Real(1);
  Real estimate_ = Real(0);
  Real best_ = Real(0);
  Real correction_ = Real(0);
  halving halving_;
  halving refined_residuals_;
  halving corrections_;
  std::size_t halved_at_ = 0;
  std::size_t iterations_ = 0;
  std::size_t reported_ = 0;
  std::size_t fruitless_ = 0;
  bool drifted_ = false;
  bool misled_ = false;
  bool stopped_ = false;
  bool is_refinement_ = false;
};

/// From about 1, a residual that grows past 1 / epsilon has lost b to rounding. In CG it says that A is
/// singular.
template <number Real>
bool has_blown_up(const Real& residual) {
  return is_finite(residual) && Real(1) < residual * std::numeric_limits<Real>::epsilon();
}

/// Why a method cannot divide by `value`, if it cannot.
template <number T>
std::optional<cycle_end> unusable(const T& value) {
  if (!is_finite(value)) return cycle_end::non_finite;
  if (value == T(0)) return cycle_end::breakdown;
  return std::nullopt;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
