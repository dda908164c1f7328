// A benchmark's matrix as plain arrays, and the plain references that results are checked against.
// It uses nothing of lacuna, so the peers share it and the references are independent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace bench {

/// The start of a workload's file. The values, the row offsets and the columns follow.
struct workload_header {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t entries = 0;
  std::size_t block = 1;  ///< the block size that stores it in the fewest bytes
};

/// Compressed rows with ascending columns, mapped from a file that `bench_prepare` wrote.
struct workload : workload_header {
  std::span<const double> values;
  std::span<const std::int32_t> offsets;
  std::span<const std::int32_t> columns;
  std::shared_ptr<void> mapping;

  workload() = default;
  explicit workload(const std::string& path);

  /// Calls `visit(row, column, value)` on the entries of the rows from `first` up to `last`.
  template <class Visit>
  void for_each_entry(std::size_t first, std::size_t last, const Visit& visit) const {
    for (std::size_t i = first; i < last; ++i) {
      for (auto k = static_cast<std::size_t>(offsets[i]); k < static_cast<std::size_t>(offsets[i + 1]); ++k) {
        visit(i, static_cast<std::size_t>(columns[k]), values[k]);
      }
    }
  }
};

/// Storing a value a may change it by up to `relative * |a| + absolute`.
struct rounding {
  double relative = 0;
  double absolute = 0;
};

/// `size` elements, from `first` on, of operand number `which`.
std::vector<double> operand(std::size_t size, std::size_t first = 0, std::size_t which = 0);

/// A vector of NaN, so that a result that is never written fails its check.
std::vector<double> unwritten(std::size_t size);

/// How far `y` is from the rows from `first` on of A times operand `which`, as a multiple of what
/// rounding explains. A right result gives at most 1.
double product_error(const workload& a, std::span<const double> y, std::size_t first = 0,
                     rounding stored = {}, std::size_t which = 0);

/// ||b - A x|| / ||b|| for b = ones.
double relative_residual(const workload& a, std::span<const double> x);

}  // namespace bench
