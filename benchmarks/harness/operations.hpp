// What all contestants in the operations agree on: a workload in any number type, and each result's check.
#pragma once

#include <cmath>
#include <complex>
#include <limits>

#include "serve.hpp"

namespace bench {

/// A complex entry is turned by a small angle, which differs along a row.
template <class T>
T value_as(std::size_t i, std::size_t j, double value) {
  if constexpr (std::floating_point<T>) {
    return static_cast<T>(value);
  } else {
    return T(value * std::complex(1.0, static_cast<double>((i + 2 * j) % 11) / 50));
  }
}

template <class T>
std::vector<T> values_as(const workload& a) {
  std::vector<T> values;
  values.reserve(a.entries);
  a.for_each_entry(0, a.rows, [&](std::size_t i, std::size_t j, double value) {
    values.push_back(value_as<T>(i, j, value));
  });
  return values;
}

template <class T>
std::vector<T> operand_as(std::size_t size) {
  std::vector<T> x;
  for (const double value : operand(size)) x.push_back(value_as<T>(x.size(), 0, value));
  return x;
}

/// Checks the y of "product", "transposed" or "sweep", which solves with the lower triangle. For "transpose",
/// "sum" (A + A) and "square" (A A), y is the resulting matrix times the operand.
template <class T>
findings inspect_operation(const job& job, const std::vector<T>& y) {
  using exact = std::vector<std::complex<double>>;
  const workload& a = job.matrix;
  const std::string name = job.parameter.substr(0, job.parameter.find(' '));
  const bool turned = name.starts_with("transpose");
  const bool solved = name == "sweep";
  const double factor = name == "sum" ? 2 : 1;
  const std::vector<T> x = operand_as<T>(a.rows);
  // With `bound`, the sums of the terms' magnitudes.
  const auto times = [&](const exact& v, bool bound) {
    exact sums(a.rows);
    a.for_each_entry(0, a.rows, [&](std::size_t i, std::size_t j, double value) {
      const auto entry = std::complex<double>(value_as<T>(i, j, factor * value));
      if (turned) std::swap(i, j);
      const auto term = solved && j > i ? 0 : entry * v[j];
      sums[i] += bound ? std::abs(term.real()) + std::abs(term.imag()) : term;
    });
    return sums;
  };
  const auto& [given, wanted] = solved ? std::tie(y, x) : std::tie(x, y);
  exact image(given.begin(), given.end());
  exact sizes = image;
  for (int pass = name == "square" ? 2 : 1; pass != 0; --pass) {
    image = times(image, false);
    sizes = times(sizes, true);
  }
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    error += std::norm(image[i] - std::complex<double>(wanted[i]));
    size += std::norm(sizes[i]);
  }
  const double allowed = 100 * std::numeric_limits<decltype(std::abs(T()))>::epsilon();
  return {std::isfinite(error) ? std::sqrt(error / size) / allowed : HUGE_VAL};
}

/// A variant for each number type, from `Contestant<T>::set_up`.
template <template <class> class Contestant>
decltype(contestant::variants) in_each_type() {
  return {{"f64", Contestant<double>::set_up},
          {"f32", Contestant<float>::set_up},
          {"c128", Contestant<std::complex<double>>::set_up}};
}

}  // namespace bench
