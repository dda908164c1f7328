// The coefficient field: k = exp(2 g), where g is white noise smoothed over 2 cells, with variance 1.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <lacuna/gallery/noise.hpp>
#include <lacuna/gallery/problem.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// 256 exp(-d^2 / 8) for d = -6 to 6. With whole weights and whole noise, every sum is exact in a double.
inline constexpr std::array<double, 13> smoothing_weights = {3,   11,  35, 83, 155, 226, 256,
                                                             226, 155, 83, 35, 11,  3};

/// Replaces each value by the weighted sum of the 13 that start at it, `stride` apart.
inline void smooth(buffer<double>& values, std::size_t stride) {
  const std::size_t count = values.size() - (smoothing_weights.size() - 1) * stride;
  for_each_piece({0, count}, 256, [&](index_range some) {
    std::array<double, 256> sums{};
    const double* from = values.data() + some.first;
    for (std::size_t tap = 0; tap < smoothing_weights.size(); ++tap) {
      for (std::size_t i = 0; i < some.size(); ++i)
        sums[i] += smoothing_weights[tap] * from[tap * stride + i];
    }
    std::copy_n(sums.data(), some.size(), values.data() + some.first);
  });
  values.resize(count);
}

/// exp(x) to about 13 digits for |x| < 16, as the series of exp(x / 256) squared eight times.
inline double portable_exp(double x) {
  double power = 1;
  for (int term = 7; term > 0; --term) power = 1 + x * power / (256.0 * term);
  for (int squaring = 0; squaring < 8; ++squaring) power *= power;
  return power;
}

/// Writes k for a box of cells. `corner` is the place of its first cell in an array laid out as the grid.
inline void fill_field_tile(const gallery::grid& size, noise source, const std::array<index_range, 3>& box,
                            double* corner, buffer<double>& scratch) {
  const auto [xs, ys, zs] = box;
  constexpr std::size_t margin = smoothing_weights.size() - 1;
  const std::size_t line = xs.size() + margin;
  const std::size_t plane = line * (ys.size() + margin);
  scratch.resize(plane * (zs.size() + margin));
  double* next = scratch.data();
  for (std::size_t z = zs.first; z < zs.last + margin; ++z) {
    for (std::size_t y = ys.first; y < ys.last + margin; ++y) {
      const noise along = source[z][y];
      for (std::size_t x = xs.first; x < xs.last + margin; ++x)
        *next++ = static_cast<double>(along[x].normal());
    }
  }
  for (const std::size_t stride : {plane, line, std::size_t{1}}) smooth(scratch, stride);

  double gain = 0;  // of the variance, along one axis
  for (const double weight : smoothing_weights) gain += weight * weight;
  const double scale = 2 / (gain * std::sqrt(gain) * noise::deviation);
  for (std::size_t z = 0; z < zs.size(); ++z) {
    for (std::size_t y = 0; y < ys.size(); ++y) {
      const double* const sums = scratch.data() + z * plane + y * line;
      double* const k = corner + size.nx * (y + size.ny * z);
      for (std::size_t x = 0; x < xs.size(); ++x) k[x] = portable_exp(scale * sums[x]);
    }
  }
}

/// The largest box that consecutive `cells` begin with: part of a line, whole lines, or whole planes.
inline std::array<index_range, 3> leading_box(const gallery::grid& size, index_range cells) {
  const std::size_t plane = size.nx * size.ny;
  const std::size_t x = cells.first % size.nx;
  const std::size_t y = cells.first % plane / size.nx;
  const std::size_t z = cells.first / plane;
  const std::size_t lines = x == 0 ? std::min(cells.size() / size.nx, size.ny - y) : 0;
  const std::size_t planes = lines == size.ny ? cells.size() / plane : 0;
  return {{{x, std::min(size.nx, x + cells.size())},
           {y, y + std::max<std::size_t>(lines, 1)},
           {z, z + std::max<std::size_t>(planes, 1)}}};
}

/// Writes k for consecutive `cells` to `k`, a tile at a time so that the scratch stays small.
inline void fill_field(const gallery::grid& size, std::uint64_t seed, index_range cells, double* k) {
  constexpr std::size_t tile = 64;
  buffer<double> scratch;
  for (index_range rest = cells; !rest.empty();) {
    const auto box = leading_box(size, rest);
    for_each_piece(box[2], tile, [&](index_range zs) {
      for_each_piece(box[1], tile, [&](index_range ys) {
        for_each_piece(box[0], tile, [&](index_range xs) {
          const std::size_t corner = xs.first + size.nx * (ys.first + size.ny * zs.first);
          fill_field_tile(size, noise_for(noise_use::field, seed), {xs, ys, zs}, k + (corner - cells.first),
                          scratch);
        });
      });
    });
    rest.first += box[0].size() * box[1].size() * box[2].size();
  }
}

/// k on some consecutive cells and on their neighbours: on nine shifted copies of the range, one for each
/// step in y and z, which share their storage where they overlap.
class field_window {
 public:
  field_window() = default;

  field_window(const gallery::grid& size, index_range cells, const gallery::options& wanted) {
    std::vector<index_range> runs;
    std::size_t stored = 0;
    const std::size_t back = size.nx * size.ny + size.nx + 1;
    const auto clip = [&](std::size_t cell) { return std::min(std::max(cell, back) - back, size.cells()); };
    for (std::size_t line = 0; line < gaps_.size(); ++line) {
      const std::size_t forward = size.nx * (line % 3 + size.ny * (line / 3));
      const index_range needed{clip(cells.first + forward), clip(cells.last + forward + 2)};
      if (runs.empty() || needed.first < runs.back().first || needed.first > runs.back().last) {
        runs.push_back({needed.first, needed.first});
      }
      index_range& run = runs.back();
      stored += std::max(run.last, needed.last) - run.last;
      run.last = std::max(run.last, needed.last);
      gaps_[line] = run.last - stored;
    }

    values_.resize(stored);
    double* next = values_.data();
    for (const index_range run : runs) {
      const std::size_t shares = parts_for(run.size(), thread_count(wanted.threads));
      for_each_cell_share(run, shares, [&](std::size_t /*share*/, index_range some) {
        fill_field(size, wanted.seed, some, next + (some.first - run.first));
      });
      next += run.size();
    }
  }

  /// k at `cell`, which was reached from the range along `line` = (dy + 1) + 3 (dz + 1).
  [[nodiscard]] double at(std::size_t line, std::size_t cell) const { return values_[cell - gaps_[line]]; }

 private:
  buffer<double> values_;
  std::array<std::size_t, 9> gaps_{};  // a cell's number less its place in values_
};

}  // namespace lacuna::inline LACUNA_ABI::detail
