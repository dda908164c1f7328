// The one convergence monitor.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include <lacuna/core/space.hpp>
#include <lacuna/krylov/result.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Why a method's cycle ended.
enum class cycle_end : std::uint8_t {
  reached_target,
  restart,
  iteration_limit,
  stalled,
  breakdown,
  non_finite
};

inline void require_valid(const solve_options& options) {
  if (options.rtol < 0 || options.atol < 0 || !std::isfinite(options.rtol + options.atol)) {
    fail<argument_error>("rtol and atol must be finite and 0 or more, not ", options.rtol, " and ",
                         options.atol);
  }
  if (options.restart == 0) fail<argument_error>("restart must be at least 1");
}

/// Collective. Ranks whose options differed would stop at different times, and wait for each other for ever.
template <space Space>
void require_same_everywhere(const Space& home, const solve_options& options) {
  std::size_t mark = 0;
  const std::hash<std::string> hash;
  for (const std::size_t part :
       {std::bit_cast<std::size_t>(options.rtol), std::bit_cast<std::size_t>(options.atol),
        options.max_iterations, options.restart, options.patience, hash(options.method),
        hash(options.precond)}) {
    mark = (std::rotl(mark, 29) ^ part) * 0x9e37'79b9'7f4a'7c15;
  }
  std::array most_and_least{static_cast<double>(mark), -static_cast<double>(mark)};
  home.max(std::span<double>(most_and_least));
  if (most_and_least[0] != -most_and_least[1])
    fail<argument_error>("the ranks disagree on the solver's options");
}

/// Follows two residuals. A method's own, which may drift, only ends a cycle. The true one, computed
/// between cycles, alone decides how the solve ends.
template <number Real>
class monitor {
 public:
  monitor(const solve_options& options, const Real& b_norm)
      : options_(&options),
        target_(std::max(convert<Real>(options.rtol) * b_norm, convert<Real>(options.atol))) {}

  [[nodiscard]] std::size_t iterations() const { return iterations_; }

  /// The status that the solve ends with, given the true residual and how the last cycle ended, if any did.
  std::optional<status> judge(const Real& residual, std::optional<cycle_end> last) {
    if (!is_finite(residual)) return status::non_finite;
    if (!(target_ < residual)) return status::converged;
    if (last == cycle_end::non_finite) return status::non_finite;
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
    best_ = last ? std::min(best_, residual) : residual;
    return std::nullopt;
  }

  /// Starts a cycle in which the method sees the residual divided by `scale`.
  void begin_cycle(const Real& scale) { scale_ = scale; }

  /// Whether a method's residual is small enough to end the cycle.
  [[nodiscard]] bool is_reached(const Real& residual) const {
    return !((drifted_ ? target_ / Real(2) : target_) < residual * scale_);
  }

  /// Counts an iteration, and says whether the cycle ends with it.
  std::optional<cycle_end> step(const Real& residual) {
    ++iterations_;
    if (!is_finite(residual)) return cycle_end::non_finite;
    if (is_reached(residual)) return cycle_end::reached_target;
    if (iterations_ >= options_->max_iterations) return cycle_end::iteration_limit;
    if (halved_at_ == 0 || residual * scale_ < halved_to_ / Real(2)) {
      halved_at_ = iterations_;
      halved_to_ = residual * scale_;
    }
    if (options_->patience != 0 && iterations_ - halved_at_ > std::max(options_->patience, halved_at_))
      return cycle_end::stalled;
    return std::nullopt;
  }

 private:
  const solve_options* options_;
  Real target_;
  Real scale_ = Real(1);
  Real best_ = Real(0);
  Real halved_to_ = Real(0);
  std::size_t halved_at_ = 0;
  std::size_t iterations_ = 0;
  std::size_t fruitless_ = 0;
  bool drifted_ = false;
};

/// Why a method cannot divide by `value`, if it cannot.
template <number T>
std::optional<cycle_end> unusable(const T& value) {
  if (!is_finite(value)) return cycle_end::non_finite;
  if (value == T(0)) return cycle_end::breakdown;
  return std::nullopt;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
