// Random points in the unit cube, and who is near whom.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <lacuna/gallery/noise.hpp>
#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Points with whole coordinates, so that distances compare exactly. They are numbered bin by bin.
class point_cloud {
 public:
  using point = std::array<std::uint32_t, 3>;

  /// The coordinate that stands for 1.
  static constexpr std::size_t unit = std::size_t{1} << 21U;

  point_cloud(std::size_t count, std::uint64_t seed) : points_(count) {
    while ((bins_ + 1) * (bins_ + 1) * (bins_ + 1) * points_per_bin <= count) ++bins_;
    const auto draw = [source = noise_for(noise_use::points, seed)](std::size_t i) {
      const std::uint64_t bits = source[i].bits();
      return point{to_local(bits % unit), to_local(bits / unit % unit), to_local(bits / unit / unit % unit)};
    };
    const auto bin = [&](const point& p) {
      return bin_of(p[0]) + bins_ * (bin_of(p[1]) + bins_ * bin_of(p[2]));
    };
    starts_.assign(bins_ * bins_ * bins_ + 1, 0);
    for (std::size_t i = 0; i < count; ++i) ++starts_[bin(draw(i)) + 1];
    counts_to_offsets(starts_);
    buffer<local_index> ends = starts_;
    for (std::size_t i = 0; i < count; ++i) points_[ends[bin(draw(i))]++] = draw(i);
  }

  [[nodiscard]] std::span<const point> points() const { return points_; }

  [[nodiscard]] std::uint64_t squared_distance(std::size_t i, std::size_t j) const {
    std::uint64_t sum = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::int64_t gap = std::int64_t{points_[i][axis]} - points_[j][axis];
      sum += static_cast<std::uint64_t>(gap * gap);
    }
    return sum;
  }

  /// Row i lists the `k` points nearest to point i, in no order. There must be more than `k` points.
  [[nodiscard]] sparsity nearest(std::size_t k, std::size_t threads) const {
    const std::size_t count = points_.size();
    sparsity lists{count, count, buffer<local_index>(count + 1), buffer<local_index>(count * k)};
    for (std::size_t i = 0; i <= count; ++i) lists.offsets[i] = to_local(i * k);
    for_each_share(count, parts_for(count * k, threads), [&](std::size_t /*share*/, index_range some) {
      buffer<candidate> found;
      for (std::size_t i = some.first; i < some.last; ++i) {
        find_within(i, 1, found);
        for (std::size_t reach = 2; found.size() < k; ++reach) find_within(i, reach, found);
        std::nth_element(found.data(), found.data() + k, found.data() + found.size());
        for (std::size_t n = 0; n < k; ++n) lists.columns[i * k + n] = found[n].second;
      }
    });
    return lists;
  }

 private:
  using candidate = std::pair<std::uint64_t, local_index>;  // squared distance, point

  /// A ball as wide as a bin then holds about 21 points.
  static constexpr std::size_t points_per_bin = 5;

  [[nodiscard]] std::size_t bin_of(std::size_t coordinate) const { return coordinate * bins_ / unit; }

  /// Lists the other points that are at most `reach` bin widths from point `i`.
  void find_within(std::size_t i, std::size_t reach, buffer<candidate>& found) const {
    const std::size_t radius = reach * unit / bins_;
    const auto bins_near = [&](std::size_t axis) {
      const std::size_t own = bin_of(points_[i][axis]);
      return index_range{own - std::min(own, reach), std::min(bins_, own + reach + 1)};
    };
    const index_range xs = bins_near(0);
    const index_range ys = bins_near(1);
    const index_range zs = bins_near(2);
    found.clear();
    for (std::size_t z = zs.first; z < zs.last; ++z) {
      for (std::size_t y = ys.first; y < ys.last; ++y) {
        const local_index* const line = starts_.data() + bins_ * (y + bins_ * z);
        for (local_index j = line[xs.first]; j < line[xs.last]; ++j) {
          const std::uint64_t squared = squared_distance(i, j);
          if (squared <= radius * radius && j != i) found.emplace_back(squared, j);
        }
      }
    }
  }

  std::size_t bins_ = 1;  // along each axis
  buffer<point> points_;
  buffer<local_index> starts_;  // each bin's first point
};

}  // namespace lacuna::inline LACUNA_ABI::detail
