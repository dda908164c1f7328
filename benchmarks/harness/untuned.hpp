// Matrices of other kinds than the gallery's, each of about the number of rows that is asked for.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <random>

#include <lacuna/gallery/gallery.hpp>

#include "../../examples/beam.hpp"

namespace bench::untuned {

using entries = lacuna::triplets<double>;

/// In [0, 1), and the same in every standard library.
inline double uniform(std::mt19937_64& random) {
  return static_cast<double>(random() >> 11U) * 0x1p-53;
}

inline std::size_t odd(double side) {
  return static_cast<std::size_t>(side) | 1U;
}

inline lacuna::gallery::grid box(double cells) {
  const double side = std::cbrt(cells);
  return {odd(1.6 * side), odd(side), odd(side / 1.6)};
}

inline void join(entries& a, std::size_t i, std::size_t j, double weight) {
  a.add(i, i, weight);
  a.add(j, j, weight);
  a.add(i, j, -weight);
  a.add(j, i, -weight);
}

/// Nine points in a plane: diffusion that is 100 times as strong along a direction at 30 degrees to the grid.
inline entries rotated(double rows) {
  const std::size_t nx = odd(1.3 * std::sqrt(rows));
  const std::size_t ny = odd(std::sqrt(rows) / 1.3);
  const double xx = 0.75 + 0.01 * 0.25;
  const double yy = 0.25 + 0.01 * 0.75;
  const double xy = 0.99 * std::numbers::sqrt3 / 8;
  const std::array weights{-xy, -yy, xy, -xx, 2 * (xx + yy), -xx, xy, -yy, -xy};
  entries a(nx * ny, nx * ny);
  for (std::size_t i = 0; i < nx * ny; ++i) {
    for (std::size_t k = 0; k < 9; ++k) {
      const std::size_t x = i % nx + k % 3 - 1;
      const std::size_t y = i / nx + k / 3 - 1;
      if (x < nx && y < ny) a.add(i, x + nx * y, weights[k]);
    }
  }
  return a;
}

/// `diffusion7` in flat cells, which conduct 100 times as well upwards as sideways.
inline entries layered(double rows) {
  const auto cells = box(rows);
  entries a(cells.cells(), cells.cells());
  for (const auto& t : lacuna::gallery::diffusion7(cells)) {
    a.add(t.row, t.row, t.value / 100);
    if (t.col > t.row) join(a, t.row, t.col, t.value * (t.col - t.row < cells.nx * cells.ny ? -0.01 : -1));
  }
  return a;
}

/// Each entry becomes a full block near that multiple of I.
inline entries in_blocks(const entries& scalar, std::size_t size) {
  std::mt19937_64 random(size);
  entries a(size * scalar.rows(), size * scalar.cols());
  for (const auto& t : scalar) {
    for (std::size_t k = 0; k < size * size; ++k) {
      const double element = (k / size == k % size ? 1 : 0) + 0.02 * (uniform(random) - 0.5);
      a.add(size * t.row + k / size, size * t.col + k % size,
            (t.row == t.col ? 1.02 : 1) * t.value * element);
    }
  }
  return a;
}

inline entries blocks3(double rows) {
  return in_blocks(lacuna::gallery::mesh(odd(rows / 3)), 3);
}

inline entries blocks6(double rows) {
  return in_blocks(lacuna::gallery::convection7(box(rows / 6)), 6);
}

/// The beam of the elasticity example, with its upper triangle mirrored.
inline entries elasticity(double rows) {
  const std::size_t across = std::max<std::size_t>(1, static_cast<std::size_t>(std::cbrt(rows / 15)));
  const entries rounded = beam{across}.assemble({0, length * across * across * across});
  entries a(rounded.rows(), rounded.cols());
  for (const auto& t : rounded) {
    if (t.row <= t.col) a.add(t.row, t.col, t.value);
    if (t.row < t.col) a.add(t.col, t.row, t.value);
  }
  return a;
}

/// I plus the Laplacian of a graph that grows by preferential attachment, with five edges a node.
inline entries power_law(double rows) {
  std::mt19937_64 random(1);
  entries a(odd(rows), odd(rows));
  std::vector<std::size_t> ends{0};
  for (std::size_t i = 0; i < a.rows(); ++i) {
    a.add(i, i, 1);
    for (std::size_t edge = 0, known = ends.size(); i != 0 && edge < 5; ++edge) {
      const std::size_t j = ends[random() % known];
      join(a, i, j, 0.5 + uniform(random));
      ends.insert(ends.end(), {i, j});
    }
  }
  return a;
}

/// `mesh` in a random order.
inline entries shuffled(double rows) {
  std::mt19937_64 random(1);
  std::vector<std::size_t> place(odd(rows));
  std::iota(place.begin(), place.end(), std::size_t{0});
  for (std::size_t i = 1; i < place.size(); ++i) std::swap(place[i], place[random() % (i + 1)]);
  entries a(place.size(), place.size());
  for (const auto& t : lacuna::gallery::mesh(place.size())) a.add(place[t.row], place[t.col], t.value);
  return a;
}

/// `convection7` without the quarter of its cells that conduct worst, and with a well in every 199th column.
inline entries inactive(double rows) {
  const auto cells = box(rows / 0.75);
  const entries whole = lacuna::gallery::convection7(cells);
  std::vector<double> diagonal;
  for (const auto& t : whole) {
    if (t.row == t.col) diagonal.push_back(t.value);
  }
  auto ordered = diagonal;
  std::ranges::sort(ordered);
  const auto is_active = [&](std::size_t cell) { return diagonal[cell] >= ordered[ordered.size() / 4]; };
  std::vector<std::size_t> number{0};
  for (std::size_t cell = 0; cell < cells.cells(); ++cell)
    number.push_back(number.back() + (is_active(cell) ? 1 : 0));

  const std::size_t plane = cells.nx * cells.ny;
  const std::size_t wells = (plane + 198) / 199;
  entries a(number.back() + wells, number.back() + wells);
  for (const auto& t : whole) {
    if (!is_active(t.row)) continue;
    a.add(number[t.row], number[is_active(t.col) ? t.col : t.row], t.value);
    if (t.row != t.col) continue;
    a.add(number[t.row], number[t.row], 1e-4);
    if (t.row % plane % 199 == 0) join(a, number[t.row], number.back() + t.row % plane / 199, 1);
  }
  for (std::size_t row = number.back(); row < a.rows(); ++row) a.add(row, row, 1);
  return a;
}

inline const std::map<std::string, entries (*)(double)> generators{
    {"rotated", rotated},       {"layered", layered},     {"blocks3", blocks3},   {"blocks6", blocks6},
    {"elasticity", elasticity}, {"power_law", power_law}, {"shuffled", shuffled}, {"inactive", inactive}};

}  // namespace bench::untuned
