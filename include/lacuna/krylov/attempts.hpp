// Several attempts at one system, which the user sees as one solve.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/krylov/job.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Keeps the best x that any attempt found, and adds up their iterations, times and histories.
template <number T>
class attempts {
 public:
  /// Collective.
  template <space Space>
  attempts(const Space& home, std::span<T> x, const solve_options& options) : x_(x), options_(&options) {
    home.agree([&] {
      require_valid(options);
      guess_.resize(x.size());
      options.zero_guess ? std::fill_n(guess_.data(), x.size(), T(0))
                         : std::copy_n(x.data(), x.size(), guess_.data());
      best_x_.resize(x.size());
    });
    require_same_everywhere(home, options);
  }

  [[nodiscard]] bool are_finished() const {
    return !are_none() && (best_.converged() || ended_ || iterations_ >= options_->max_iterations);
  }
  [[nodiscard]] bool are_none() const { return all_.empty(); }

  /// The options of the next attempt.
  [[nodiscard]] solve_options next() const {
    solve_options options = *options_;
    options.max_iterations = options.max_iterations - iterations_;
    if (are_none()) return options;
    options.zero_guess = false;
    if (!options.callback) return options;
    options.callback = [this](progress& now) {
      if (now.iteration == 0) return;
      now.iteration += iterations_;
      options_->callback(now);
    };
    return options;
  }

  /// Leaves in x the start of the next attempt: the best so far, unless that is further off than x = 0.
  void add(result outcome) {
    const bool is_first = are_none();
    all_.push_back(
        {outcome.method, outcome.precond, outcome.status, outcome.iterations, outcome.relative_residual});
    iterations_ += outcome.iterations;
    solve_seconds_ += outcome.solve_seconds;
    for (std::size_t k = is_first ? 0 : 1; k < outcome.history.size(); ++k)
      history_.push_back(outcome.history[k]);
    if (outcome.status == status::stopped || outcome.status == status::least_squares) ended_ = outcome.status;
    const bool better = outcome.converged() || outcome.status == status::least_squares ||
                        outcome.residual < best_.residual ||
                        (std::isnan(best_.residual) && !std::isnan(outcome.residual));
    if (is_first || better) {
      best_ = std::move(outcome);
      if (best_.converged()) return;
      std::ranges::copy(x_, best_x_.begin());
    }
    std::ranges::copy(best_.relative_residual < 1 ? best_x_ : guess_, x_.begin());
  }

  /// Leaves the best in x. All time outside the attempts counts as set-up.
  result finish() && {
    if (!best_.converged()) {
      std::ranges::copy(best_x_, x_.begin());
      if (iterations_ >= options_->max_iterations) best_.status = status::iteration_limit;
      best_.status = ended_.value_or(best_.status);
      // An attempt that was only cut short may be nearer in another norm, but one that has failed is not.
      const bool has_failed = best_.status == status::breakdown || best_.status == status::stagnation;
      if (has_failed && best_.relative_residual > 1 && std::isfinite(best_.relative_residual)) {
        std::ranges::fill(x_, T(0));
        best_.residual /= std::exchange(best_.relative_residual, 1);
      }
    }
    best_.iterations = iterations_;
    best_.attempts = std::move(all_);
    best_.history = std::move(history_);
    best_.solve_seconds = solve_seconds_;
    best_.setup_seconds = clock_.seconds() - solve_seconds_;
    return std::move(best_);
  }

 private:
  stopwatch clock_;
  std::span<T> x_;
  const solve_options* options_;
  buffer<T> guess_;
  buffer<T> best_x_;
  result best_;
  std::vector<attempt> all_;
  std::vector<double> history_;
  std::optional<status> ended_;
  std::size_t iterations_ = 0;
  double solve_seconds_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
