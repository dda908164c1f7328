// The matrices of the study. All are symmetric and positive definite.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <lacuna/gallery/stencils.hpp>

namespace cluster {

/// One rank's rows of an even split. The types are narrow, as one process holds those of all ranks.
struct rows {
  std::vector<std::uint32_t> offsets = {0};
  std::vector<std::uint32_t> columns;
  std::vector<float> values;

  rows(std::size_t count, std::size_t longest) {
    offsets.reserve(count + 1);
    columns.reserve(count * longest);
    values.reserve(count * longest);
  }

  [[nodiscard]] std::size_t size() const { return offsets.size() - 1; }

  void add(std::size_t column, double value) {
    columns.push_back(static_cast<std::uint32_t>(column));
    values.push_back(static_cast<float>(value));
  }
  void end_row() { offsets.push_back(static_cast<std::uint32_t>(columns.size())); }

  /// A row with -1 in each of `pattern`'s columns but its own.
  void add_row(std::size_t row, std::vector<std::size_t>& pattern, double diagonal) {
    std::ranges::sort(pattern);
    for (const std::size_t column : pattern) add(column, column == row ? diagonal : -1);
    end_row();
  }
};

inline constexpr std::size_t grid_side = 428;

/// The five-point Laplacian, in strips.
inline rows grid(std::size_t rank, std::size_t ranks) {
  const auto mine = lacuna::gallery::poisson5(grid_side, {.part = rank, .parts = ranks});
  rows out(mine.rows() / ranks + 1, 5);
  for (std::size_t k = 0; k < mine.size(); ++k) {
    out.add(mine[k].col, mine[k].value);
    if (k + 1 == mine.size() || mine[k + 1].row != mine[k].row) out.end_row();
  }
  return out;
}

/// 16,384 rows with an entry in each 256th of the columns, so that every rank needs the whole vector.
/// Row i has the columns i xor m for 256 masks m, which makes it symmetric.
inline rows scattered(std::size_t rank, std::size_t ranks) {
  constexpr std::size_t length = 256;
  constexpr std::size_t stretch = 64;
  const lacuna::index_range own = lacuna::even_part(length * stretch, ranks, rank);
  rows out(own.size(), length);
  std::vector<std::size_t> pattern(length);
  for (std::size_t i = own.first; i < own.last; ++i) {
    for (std::size_t k = 0; k < length; ++k) {
      const std::size_t m = k ^ (i / stretch);
      pattern[k] = i ^ (m * stretch + m * m % 61);
    }
    out.add_row(i, pattern, static_cast<double>(length + i % 97));
  }
  return out;
}

using triple = std::array<std::size_t, 3>;

/// The ranks as a stack that is as even over the last `axes` axes as halving allows: 4 x 8 x 8 for 256.
inline triple stack_of(std::size_t ranks, std::size_t axes) {
  triple stack{1, 1, 1};
  for (std::size_t turn = 0; ranks % 2 == 0; ++turn, ranks /= 2) stack[2 - turn % axes] *= 2;
  stack[2] *= ranks;
  return stack;
}

/// The Laplacian on a stack of boxes, one for each rank. Cells are numbered box after box.
inline rows boxes(std::size_t rank, const triple& box, const triple& stack, double diagonal) {
  const std::size_t cells = box[0] * box[1] * box[2];
  const triple cell_step{1, box[0], box[0] * box[1]};
  const triple box_step{cells, cells * stack[0], cells * stack[0] * stack[1]};
  const triple place{rank % stack[0], rank / stack[0] % stack[1], rank / stack[0] / stack[1]};
  rows out(cells, 7);
  std::vector<std::size_t> pattern;
  triple at{};
  for (std::size_t i = rank * cells; i < (rank + 1) * cells; ++i) {
    pattern.assign(1, i);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t across = box_step[axis] - (box[axis] - 1) * cell_step[axis];
      const bool first = at[axis] == 0;
      const bool last = at[axis] + 1 == box[axis];
      if (!first || place[axis] > 0) pattern.push_back(i - (first ? across : cell_step[axis]));
      if (!last || place[axis] + 1 < stack[axis]) pattern.push_back(i + (last ? across : cell_step[axis]));
    }
    out.add_row(i, pattern, diagonal);
    for (std::size_t axis = 0; axis < 3 && ++at[axis] == box[axis]; ++axis) at[axis] = 0;
  }
  return out;
}

/// The grid in rectangles.
inline rows tiles(std::size_t rank, std::size_t ranks) {
  const triple stack = stack_of(ranks, 2);
  if (grid_side % stack[2] != 0) throw std::invalid_argument("tiles need 1, 2, 4, 8 or 16 ranks");
  return boxes(rank, {1, grid_side / stack[1], grid_side / stack[2]}, stack, 4);
}

/// `column` and `cubes` are seven-point Laplacians with 64^3 cells on each rank, stacked on one axis or
/// three.
inline rows problem(const std::string& name, std::size_t rank, std::size_t ranks) {
  if (name == "grid") return grid(rank, ranks);
  if (name == "tiles") return tiles(rank, ranks);
  if (name == "scattered") return scattered(rank, ranks);
  if (name == "column") return boxes(rank, {64, 64, 64}, stack_of(ranks, 1), 6);
  if (name == "cubes") return boxes(rank, {64, 64, 64}, stack_of(ranks, 3), 6);
  throw std::invalid_argument("there is no problem called " + name);
}

}  // namespace cluster
