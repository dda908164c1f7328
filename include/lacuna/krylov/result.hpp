// What comes out of a solve besides x.
#pragma once

#include <array>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <lacuna/krylov/options.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How a solve ended. x is finite after each of these.
enum class status : std::uint8_t {
  converged,        ///< the true residual meets the tolerance
  iteration_limit,  ///< `max_iterations` came first
  breakdown,        ///< the method cannot go on with this matrix, as CG cannot with an indefinite one
  stagnation,       ///< the residual has stopped falling
  non_finite,       ///< A, b or the preconditioner gave NaN or infinity
  stopped,          ///< the callback said so
  least_squares,    ///< `lsqr` has minimised a residual that cannot meet the tolerance
  singular,         ///< `solve` has found A singular to working precision, and no x that fits b
};

/// The name of a status, as in its declaration.
constexpr std::string_view to_string(status s) {
  constexpr std::array names{"converged",  "iteration_limit", "breakdown",     "stagnation",
                             "non_finite", "stopped",         "least_squares", "singular"};
  return names[static_cast<std::size_t>(s)];
}

/// One run of a method, within a solve that may make several.
struct attempt {
  std::string method;
  std::string precond;
  lacuna::status status;
  std::size_t iterations;
  double relative_residual;
};

/// The outcome of a solve. Apart from the times, it is the same on every rank.
struct result {
  lacuna::status status = status::iteration_limit;
  std::size_t iterations = 0;
  /// ||b - A x|| of the returned x, computed from A and not taken from a recurrence; and that over ||b||.
  double residual = 0;
  double relative_residual = 0;
  /// The method that produced x and, from `solve`, its preconditioner.
  std::string method = {};
  std::string precond = {};
  /// The time that `solve` spent on its choice and on preconditioners, and the time in iterations.
  double setup_seconds = 0;
  double solve_seconds = 0;
  /// On request, the residual's norm before the first iteration and after each. It is the true one at the
  /// start, the end and each restart, and the method's estimate in between.
  std::vector<double> history = {};
  /// From `solve`: lines that say what it found in A, what it built and what it tried.
  std::string report = {};
  /// From `solve` and `refine_in`, in order. Their histories follow one another, with one starting point.
  std::vector<attempt> attempts = {};

  [[nodiscard]] bool converged() const { return status == status::converged; }
};

inline std::ostream& operator<<(std::ostream& out, status s) {
  return out << to_string(s);
}

namespace detail {

/// For a `result` or an `attempt`.
std::string line_about(const auto& r) {
  return text(r.method, r.precond.empty() ? "" : " with ", r.precond, ": ", to_string(r.status), " after ",
              r.iterations, r.iterations == 1 ? " iteration" : " iterations", ", relative residual ",
              r.relative_residual);
}

}  // namespace detail

/// Prints a line such as "cg with ilu0: converged after 41 iterations, relative residual 7.3e-09".
inline std::ostream& operator<<(std::ostream& out, const result& r) {
  return out << detail::line_about(r);
}

}  // namespace lacuna::inline LACUNA_ABI
