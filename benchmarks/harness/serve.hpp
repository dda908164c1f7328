// The loop of every contestant program. It sleeps until the driver asks for one set-up, timing or check.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include "workload.hpp"

namespace bench {

/// What is known once a trial has run. Each rank gives its own share.
struct findings {
  double error = 0;  ///< as a multiple of what is allowed
  std::size_t bytes = 0;
  std::string description = {};
  std::map<std::string, double> more = {};
};

/// One variant, set up on one workload.
struct trial {
  std::function<void()> run;          ///< the operation that is timed
  std::function<findings()> inspect;  ///< checks the result of the last run
  double setup_seconds = 0;
  std::function<void()> reset = {};  ///< runs before each run, off the clock
};

/// What a variant is set up for.
struct job {
  workload matrix;
  std::string parameter;  ///< from the driver, for a variant that takes one
  std::size_t threads = 1;
};

/// One `Operands` for all the variants that are set up on a workload, since where the pages fall may change
/// the time more than the variants do.
template <class Operands>
std::shared_ptr<Operands> shared(const job& given) {
  static std::weak_ptr<Operands> last;
  auto found = last.lock();
  if (!found) last = found = std::make_shared<Operands>(given);
  return found;
}

/// Thrown by a variant that rightly refuses a workload. Any other exception fails the benchmark.
struct unsuitable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct contestant {
  std::string version;
  std::map<std::string, std::function<trial(const job&)>> variants;
};

/// This process's place among the ranks of a program.
struct team {
  std::size_t rank = 0;
  std::size_t size = 1;
  std::function<void()> barrier = [] {};
};

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Answers the driver until it hangs up. Returns the program's exit code.
int serve(int argc, char** argv, const contestant& self, const team& ranks = {});

}  // namespace bench
