// What goes into a solve besides the system.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <string>
#include <utility>

#include <lacuna/krylov/null_space.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A count that takes any type of integer without a narrowing error. A solver refuses a negative one.
class option_count {
 public:
  // NOLINTBEGIN(*-explicit-*): it stands for an integer
  template <std::integral Integer>
  option_count(Integer value)
      : value_(std::in_range<std::ptrdiff_t>(value) ? static_cast<std::ptrdiff_t>(value)
                                                    : std::numeric_limits<std::ptrdiff_t>::max()) {}
  operator std::size_t() const { return static_cast<std::size_t>(value_); }
  // NOLINTEND(*-explicit-*)

 private:
  std::ptrdiff_t value_;
};

/// What a callback is told before the first iteration and after each.
struct progress {
  std::size_t iteration = 0;
  /// The 2-norm of the residual as the method estimates it, and that over ||b||.
  double residual = 0;
  double relative_residual = 0;
  /// Which of several right-hand sides it is about.
  std::size_t right_hand_side = 0;
  bool stops = false;

  /// Ends that solve with `status::stopped`, on all ranks.
  void stop() { stops = true; }
};

/// An interval that holds the eigenvalues of M^-1 A.
struct spectrum {
  double low = 0;
  double high = 0;
};

/// The options of every solver.
struct solve_options {
  /// A solve has converged when ||b - A x|| <= max(rtol ||b||, atol), in the 2-norm.
  double rtol = 1e-8;
  double atol = 0;
  option_count max_iterations = 10'000;
  /// The iterations between GMRES's restarts. It keeps a vector for each.
  option_count restart = 30;
  /// A solve has stagnated when its residual has not halved in this many iterations, nor in the latter
  /// half of all so far. 0 waits for ever. Refinement counts its steps instead, and takes 0 as 5.
  option_count patience = 0;
  /// The method and preconditioner that `solve` uses.
  std::string method = "automatic";
  std::string precond = "automatic";
  /// The bytes that `solve` may spend on a last resort: factors of the whole matrix on one rank, or a long
  /// basis.
  double memory_budget = 512e6;
  /// Whether to start from 0, and not from what x holds.
  bool zero_guess = false;
  /// Whether to fill `result::history`.
  bool history = false;
  /// Called on each rank that has one.
  std::function<void(progress&)> callback = {};
  lacuna::null_space null_space = {};
  /// How inner products are added up, if not as the matrix says.
  any_reduction reduction = {};
  /// Where the solver's vectors live, if they are to outlive the solve.
  lacuna::workspace* workspace = nullptr;
  /// For `chebyshev`, which otherwise estimates it.
  lacuna::spectrum spectrum = {};
  /// The factor by which a step of `gmres_refine` is to reduce the residual.
  double inner_rtol = 1e-4;
  /// The aids of `refine_in`: to equilibrate before rounding, to count the entries that leave the range, and
  /// to go on in the next precision when one fails.
  bool scale = true;
  bool count_losses = true;
  bool step_up = true;
};

namespace detail {

inline void require_valid(const solve_options& options) {
  if (options.rtol < 0 || options.atol < 0 || !std::isfinite(options.rtol + options.atol)) {
    fail<argument_error>("rtol and atol must be finite and 0 or more, not ", options.rtol, " and ",
                         options.atol);
  }
  const auto require_from = [](std::ptrdiff_t least, std::size_t count, const char* name) {
    const auto given = static_cast<std::ptrdiff_t>(count);
    if (given < least) fail<argument_error>(name, " must be at least ", least, ", not ", given);
  };
  if (!(options.memory_budget >= 0))
    fail<argument_error>("memory_budget must be 0 or more, not ", options.memory_budget);
  require_from(0, options.max_iterations, "max_iterations");
  require_from(1, options.restart, "restart");
  require_from(0, options.patience, "patience");
  const auto [low, high] = options.spectrum;
  if (!std::isfinite(low + high) || low > high || ((low != 0 || high != 0) && low <= 0 && high >= 0))
    fail<argument_error>("the spectrum must be a finite interval without 0, not [", low, ", ", high, "]");
  if (!(options.inner_rtol >= 0) || options.inner_rtol >= 1)
    fail<argument_error>("inner_rtol must be from 0 to below 1, not ", options.inner_rtol);
}

/// Collective. Ranks whose options differed would stop at different times, and wait for each other for ever.
/// Returns whether any has a callback.
template <space Space>
bool require_same_everywhere(const Space& home, const solve_options& options,
                             std::size_t right_hand_sides = 1) {
  std::size_t mark = 0;
  const auto mix = [&](auto... parts) {
    ((mark = (std::rotl(mark, 29) ^ static_cast<std::size_t>(parts)) * 0x9e37'79b9'7f4a'7c15), ...);
  };
  const std::hash<std::string> hash;
  for (const double part : {options.rtol, options.atol, options.spectrum.low, options.spectrum.high,
                            options.inner_rtol, options.memory_budget})
    mix(std::bit_cast<std::size_t>(part));
  mix(options.max_iterations, options.restart, options.patience, hash(options.method), hash(options.precond),
      options.zero_guess, options.null_space.dimension(), options.reduction.is_chosen,
      options.reduction.is_exact, options.reduction.over_ranks == nullptr, options.step_up, right_hand_sides);
  std::array most{static_cast<double>(mark), -static_cast<double>(mark), options.callback ? 1.0 : 0.0};
  home.max(std::span<double>(most));
  if (most[0] != -most[1])
    fail<argument_error>("the ranks disagree on the solver's options or the number of right-hand sides");
  return most[2] != 0;
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
