// The operands of the dense products, whoever multiplies them.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

namespace bench {

/// Entries of the n x n factors A and B. They are small integers, so every sum is exact, in float too.
inline double left_entry(std::size_t n, std::size_t i, std::size_t j) {
  return static_cast<double>((j * n + i) % 100) - 50;
}
inline double right_entry(std::size_t n, std::size_t i, std::size_t j) {
  return static_cast<double>((j * n + i) % 87) - 43;
}

/// The error of a part of C = A B, which holds `at(i, j)` in the global row `rows[i]` and column `cols[j]`.
/// It compares C v with A (B v), for weights v.
template <class At>
double dense_error(std::size_t n, const std::vector<std::size_t>& rows, const std::vector<std::size_t>& cols,
                   const At& at) {
  std::vector<double> difference(rows.size());
  std::vector<double> inner(n);
  for (std::size_t j = 0; j < cols.size(); ++j) {
    const auto weight = static_cast<double>(1 + j % 251);
    for (std::size_t i = 0; i < rows.size(); ++i) difference[i] += at(i, j) * weight;
    for (std::size_t k = 0; k < n; ++k) inner[k] += right_entry(n, k, cols[j]) * weight;
  }
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = 0; i < rows.size(); ++i) difference[i] -= left_entry(n, rows[i], k) * inner[k];
  }
  return difference == std::vector<double>(rows.size()) ? 0 : HUGE_VAL;
}

/// `count` indices from `first` on.
inline std::vector<std::size_t> consecutive(std::size_t first, std::size_t count) {
  std::vector<std::size_t> all(count);
  for (std::size_t& index : all) index = first++;
  return all;
}

}  // namespace bench
