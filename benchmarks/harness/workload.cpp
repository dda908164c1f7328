#include "workload.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <numeric>
#include <system_error>

namespace bench {

workload::workload(const std::string& path) {
  const std::size_t bytes = std::filesystem::file_size(path);
  const int file = open(path.c_str(), O_RDONLY);
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  close(file);
  mapping.reset(start, [bytes](void* memory) { munmap(memory, bytes); });

  const auto* const header = static_cast<const workload_header*>(start);
  static_cast<workload_header&>(*this) = *header;
  values = {reinterpret_cast<const double*>(header + 1), entries};
  offsets = {reinterpret_cast<const std::int32_t*>(values.data() + entries), rows + 1};
  columns = {offsets.data() + offsets.size(), entries};
}

std::vector<double> operand(std::size_t size, std::size_t first, std::size_t which) {
  std::vector<double> x(size);
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t mixed = (first + i + 1) * (first + i + 2 + which) * 0x9e37'79b9'7f4a'7c15;
    x[i] = 0.5 + static_cast<double>(mixed >> 12U) * 0x1p-52;
  }
  return x;
}

std::vector<double> unwritten(std::size_t size) {
  return std::vector<double>(size, std::numeric_limits<double>::quiet_NaN());
}

double product_error(const workload& a, std::span<const double> y, std::size_t first, rounding stored,
                     std::size_t which) {
  const std::vector<double> x = operand(a.cols, 0, which);
  double worst = 0;
  for (std::size_t i = first; i < first + y.size(); ++i) {
    // Two sums of n terms, in any order, differ by at most n epsilon times the sum of their magnitudes.
    const double summing = (a.offsets[i + 1] - a.offsets[i] + 2) * std::numeric_limits<double>::epsilon();
    double sum = 0;
    double allowed = std::numeric_limits<double>::min();
    a.for_each_entry(i, i + 1, [&](std::size_t, std::size_t j, double value) {
      sum += value * x[j];
      allowed += ((stored.relative + summing) * std::abs(value) + stored.absolute) * x[j];
    });
    if (!std::isfinite(y[i - first])) return HUGE_VAL;
    worst = std::max(worst, std::abs(y[i - first] - sum) / allowed);
  }
  return worst;
}

double relative_residual(const workload& a, std::span<const double> x) {
  std::vector<long double> r(a.rows, 1);
  a.for_each_entry(0, a.rows, [&](std::size_t i, std::size_t j, long double value) { r[i] -= value * x[j]; });
  const long double squares = std::inner_product(r.begin(), r.end(), r.begin(), 0.0L);
  return std::sqrt(static_cast<double>(squares) / static_cast<double>(a.rows));
}

}  // namespace bench
