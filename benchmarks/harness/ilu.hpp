// What the contestants of the suite `ilu` share: its three stages, and a plain ILU(0) to check against.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "serve.hpp"

namespace bench {

/// The values of L, without its ones, and of U on the pattern of `a`.
inline std::vector<double> plain_ilu0(const workload& a) {
  std::vector<double> lu(a.values.begin(), a.values.end());
  std::vector<double*> in_row(a.rows);
  const auto for_each_factor = [&](std::size_t row, const auto& visit) {
    double* value = lu.data() + a.offsets[row];
    a.for_each_entry(row, row + 1, [&](std::size_t, std::size_t j, double) { visit(j, *value++); });
  };
  std::vector<double> pivots(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for_each_factor(i, [&](std::size_t j, double& value) { in_row[j] = &value; });
    for_each_factor(i, [&](std::size_t k, double& l) {
      if (k >= i) return;
      l /= pivots[k];
      for_each_factor(k, [&](std::size_t j, double u) {
        if (j > k && in_row[j] != nullptr) *in_row[j] -= l * u;
      });
    });
    if (in_row[i] == nullptr) throw unsuitable("a diagonal entry is missing");
    pivots[i] = *in_row[i];
    if (pivots[i] == 0 || !std::isfinite(pivots[i])) throw unsuitable("ILU(0) breaks down");
    for_each_factor(i, [&](std::size_t j, double&) { in_row[j] = nullptr; });
  }
  return lu;
}

/// The plain factors of the workload in hand. A matrix that has none is unsuitable.
inline workload plain_factors(const workload& a) {
  static std::shared_ptr<void> of;
  static std::vector<double> values;
  if (a.rows != a.cols) throw unsuitable("it is not square");
  if (of != a.mapping) values = plain_ilu0(a);
  of = a.mapping;
  workload lu = a;
  lu.values = values;
  return lu;
}

/// The largest |L U z - r| / (|L| |U| |z|) over the rows, for r = operand 0, as a multiple of `tolerance`.
inline double ilu_error(const workload& a, std::span<const double> z, double tolerance) {
  const workload lu = plain_factors(a);
  std::vector<double> y(a.rows);
  std::vector<double> y_size(a.rows);
  lu.for_each_entry(0, a.rows, [&](std::size_t i, std::size_t j, double u) {
    if (j < i) return;
    y[i] += u * z[j];
    y_size[i] += std::abs(u * z[j]);
  });
  const std::vector<double> r = operand(a.rows);
  double worst = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    double sum = y[i];
    double size = y_size[i];
    lu.for_each_entry(i, i + 1, [&](std::size_t, std::size_t j, double l) {
      if (j >= i) return;
      sum += l * y[j];
      size += std::abs(l) * y_size[j];
    });
    if (!std::isfinite(sum)) return HUGE_VAL;
    worst = std::max(worst, std::abs(sum - r[i]) / size);
  }
  return worst / tolerance;
}

/// A contestant's ILU(0). `apply` takes operand 0 to what `result` returns.
struct ilu_steps {
  std::function<void()> discard;
  std::function<void()> factor;
  std::function<void()> update;
  std::function<void()> apply;
  std::function<std::vector<double>()> result;
  std::function<findings()> describe = [] { return findings{}; };
  double rounding = 0;  ///< relative, of the stored factors
};

/// Times the stage that the parameter starts with: "apply", "factor" with the analysis, or "update".
inline trial ilu_trial(const job& job, const ilu_steps& steps) {
  steps.factor();
  const auto inspect = [steps, a = job.matrix] {
    steps.apply();
    findings found = steps.describe();
    // ILU(0) of some real matrices is so unstable that two orders of its sums agree to only seven digits.
    found.error = ilu_error(a, steps.result(), 1e-6 + 16 * steps.rounding);
    return found;
  };
  if (job.parameter.starts_with("factor")) return {steps.factor, inspect, 0, steps.discard};
  return {job.parameter.starts_with("update") ? steps.update : steps.apply, inspect};
}

}  // namespace bench
