// The time of a message as a function of its size.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include <lacuna/core/error.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Times that were measured at 1, 2, 4, ... bytes, as costs for a `transfer_schedule`.
class transfer_times {
 public:
  /// `seconds[k]` is for 2^k bytes.
  explicit transfer_times(std::vector<double> seconds) : seconds_(std::move(seconds)) {
    if (seconds_.empty() ||
        !std::ranges::all_of(seconds_, [](double s) { return std::isfinite(s) && s > 0; }))
      detail::fail<argument_error>("transfer times need at least one measurement, and each above 0");
  }

  /// Linear between the measured sizes, and in proportion beyond the largest. No bytes take no time.
  [[nodiscard]] double operator()(std::size_t bytes) const {
    if (bytes == 0) return 0;
    const std::size_t k = std::min<std::size_t>(std::bit_width(bytes), seconds_.size()) - 1;
    const double ratio = static_cast<double>(bytes) / static_cast<double>(std::size_t{1} << k);
    return k + 1 == seconds_.size() ? seconds_[k] * ratio
                                    : std::lerp(seconds_[k], seconds_[k + 1], ratio - 1);
  }

 private:
  std::vector<double> seconds_;
};

}  // namespace lacuna::inline LACUNA_ABI
