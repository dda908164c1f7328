// Model reservoir Jacobians, with four unknowns in each cell.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include <lacuna/gallery/noise.hpp>
#include <lacuna/gallery/stencils.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Vertical wells through all layers, one in each patch of 16 x 16 columns of cells.
class well_pattern {
 public:
  explicit well_pattern(const gallery::grid& size) : size_(size), across_(divide_up(size.nx, spacing)) {}

  [[nodiscard]] std::size_t count() const { return across_ * divide_up(size_.ny, spacing); }

  /// The cell of layer `z` that a well passes through.
  [[nodiscard]] std::size_t cell_of(std::size_t well, std::size_t z) const {
    return middle(well % across_, size_.nx) + size_.nx * (middle(well / across_, size_.ny) + size_.ny * z);
  }

  [[nodiscard]] std::optional<std::size_t> well_in(std::size_t cell) const {
    const std::size_t line = cell / size_.nx;
    const std::size_t well = cell % size_.nx / spacing + across_ * (line % size_.ny / spacing);
    if (cell_of(well, line / size_.ny) != cell) return std::nullopt;
    return well;
  }

 private:
  static constexpr std::size_t spacing = 16;

  static std::size_t middle(std::size_t patch, std::size_t side) {
    const index_range cells = piece(side, spacing, patch);
    return cells.first + cells.size() / 2;
  }

  gallery::grid size_;
  std::size_t across_;
};

/// Turns each entry of a scalar row into a block. Unknown 0 of a cell is its pressure.
class reservoir_rows {
 public:
  static constexpr std::size_t block = 4;

  reservoir_rows(const gallery::grid& size, std::uint64_t seed, bool thin)
      : size_(size),
        wells_(size),
        thin_(thin),
        blocks_(noise_for(noise_use::blocks, seed)),
        faces_(noise_for(noise_use::faces, seed)),
        equations_(noise_for(noise_use::equations, seed)) {}

  [[nodiscard]] std::size_t order() const { return first_well() + (thin_ ? wells_.count() : 0); }

  template <class Emit>
  void emit_cell(std::size_t cell, std::span<const stencil_rows::entry> scalars, Emit& emit) const {
    for (std::size_t i = 0; i < block; ++i) {
      const std::size_t row = block * cell + i;
      const auto well = thin_ && i == 0 ? wells_.well_in(cell) : std::nullopt;
      for (const auto& scalar : scalars) {
        const index_range kept = kept_columns(cell, scalar.cell, i);
        for (std::size_t j = kept.first; j < kept.last; ++j) {
          const std::size_t col = block * scalar.cell + j;
          emit(row, col, value(cell, well && col == row ? with_well(scalar) : scalar, i, j));
        }
      }
      if (well) emit(row, first_well() + *well, -well_weight);
    }
  }

  /// A well's row balances its own pressure against those of its cells.
  template <class Emit>
  void emit_wells(Emit& emit) const {
    for (std::size_t row = first_well(); row < order(); ++row) {
      for (std::size_t z = 0; z < size_.nz; ++z) {
        emit(row, block * wells_.cell_of(row - first_well(), z), -well_weight);
      }
      emit(row, row, dominance * well_weight * static_cast<double>(size_.nz));
    }
  }

 private:
  static constexpr double dominance = 1.02;
  static constexpr double well_weight = 1;  // the median of k

  // Per mille. 3/4 of the rows x 0.613 = 46%, and 6/7 of the blocks x 0.924 = 79%.
  static constexpr std::uint64_t idle_equations = 613;
  static constexpr std::uint64_t pressure_only_faces = 924;

  [[nodiscard]] std::size_t first_well() const { return block * size_.cells(); }

  static stencil_rows::entry with_well(const stencil_rows::entry& diagonal) {
    return {diagonal.cell, diagonal.value + well_weight};
  }

  /// The columns that row `i` of block (`cell`, `other`) holds.
  [[nodiscard]] index_range kept_columns(std::size_t cell, std::size_t other, std::size_t i) const {
    if (!thin_) return {0, block};
    if (i != 0 && equations_[cell][i].chance(idle_equations)) return {i, other == cell ? i + 1 : i};
    if (other != cell && faces_[std::min(cell, other)][std::max(cell, other)].chance(pressure_only_faces)) {
      return {0, i == 0 ? 1U : 0U};
    }
    return {0, block};
  }

  /// Entry (`i`, `j`) of a (I + G / 20), or of 1.02 a (I + G / 200) on the diagonal.
  [[nodiscard]] double value(std::size_t cell, const stencil_rows::entry& a, std::size_t i,
                             std::size_t j) const {
    const bool diagonal = a.cell == cell;
    const std::int64_t one = noise::deviation * (diagonal ? 200 : 20);
    const std::int64_t sum = (i == j ? one : 0) + blocks_[block * cell + i][block * a.cell + j].normal();
    return a.value * (diagonal ? dominance : 1) * static_cast<double>(sum) / static_cast<double>(one);
  }

  gallery::grid size_;
  well_pattern wells_;
  bool thin_;
  noise blocks_;
  noise faces_;
  noise equations_;
};

inline triplets<double> reservoir_problem(std::string_view name, bool thin, const gallery::grid& size,
                                          const gallery::options& wanted) {
  const index_range own = own_cells(name, size, wanted, thin ? 20 : 7 * 16);
  const stencil_rows scalars({.lower_factor = 1.3}, size, own, wanted);
  const reservoir_rows blocks(size, wanted.seed, thin);
  const bool has_wells = wanted.part + 1 == wanted.parts;
  return collect_rows(blocks.order(), own, wanted.threads, [&](index_range cells, auto emit) {
    scalars.for_each_row(cells, [&](std::size_t cell, std::span<const stencil_rows::entry> row) {
      blocks.emit_cell(cell, row, emit);
    });
    if (has_wells && cells.last == own.last) blocks.emit_wells(emit);
  });
}

}  // namespace detail

namespace gallery {

/// A seven-point matrix of dense 4 x 4 blocks, like a reservoir Jacobian: not symmetric.
inline triplets<double> reservoir4(const grid& size, const options& wanted = {}) {
  return detail::reservoir_problem("reservoir4", false, size, wanted);
}

/// `reservoir4` with a single entry in about 79% of its blocks and 46% of its rows, and with a row and
/// column for each well after those of the cells. The last part holds the wells' rows.
inline triplets<double> reservoir4_thin(const grid& size, const options& wanted = {}) {
  return detail::reservoir_problem("reservoir4_thin", true, size, wanted);
}

}  // namespace gallery
}  // namespace lacuna::inline LACUNA_ABI
