// Model problems with one unknown in each cell of a grid.
#pragma once

#include <array>
#include <concepts>
#include <span>
#include <string_view>
#include <vector>

#include <lacuna/gallery/field.hpp>
#include <lacuna/gallery/problem.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A finite-volume operator. An entry is minus the harmonic mean of k in its two cells, and the diagonal
/// is the sum of the row's weights, in which a neighbour beyond the boundary has the cell's own k.
struct stencil {
  std::size_t points = 7;   ///< 5, 7 or 27
  bool varying = true;      ///< otherwise k = 1
  double lower_factor = 1;  ///< on the weights of neighbours with lower numbers
};

/// The rows of a stencil, for some consecutive cells.
class stencil_rows {
 public:
  struct entry {
    std::size_t cell;
    double value;
  };

  stencil_rows(const stencil& shape, const gallery::grid& size, index_range cells,
               const gallery::options& wanted)
      : size_(size), varying_(shape.varying) {
    if (varying_) field_ = field_window(size, cells, wanted);
    for (unsigned point = 0; point < 27; ++point) {
      const std::size_t x = point % 3;
      const std::size_t y = point / 3 % 3;
      const std::size_t z = point / 9;
      const int moves = (x == 1 ? 0 : 1) + (y == 1 ? 0 : 1) + (z == 1 ? 0 : 1);
      if ((shape.points < 27 && moves > 1) || (shape.points == 5 && z != 1)) continue;
      steps_.push_back({.offset = (x - 1) + size.nx * ((y - 1) + size.ny * (z - 1)),
                        .line = point / 3,
                        .sides = sides_of(x, y, z, gallery::grid(3)),
                        .factor = point < 13 ? 2 * shape.lower_factor : 2});
    }
  }

  /// Calls `visit(cell, row)` for each of `cells`, with the row's entries in ascending order.
  template <class Visit>
  void for_each_row(index_range cells, const Visit& visit) const {
    std::array<entry, 27> row{};
    for (std::size_t cell = cells.first; cell < cells.last;) {
      const std::size_t y = cell / size_.nx % size_.ny;
      const std::size_t z = cell / size_.nx / size_.ny;
      for (std::size_t x = cell % size_.nx; x < size_.nx && cell < cells.last; ++x, ++cell) {
        visit(cell, std::span<const entry>(row.data(), fill_row(cell, sides_of(x, y, z, size_), row)));
      }
    }
  }

 private:
  struct step {
    std::size_t offset;  // modulo 2^64
    std::size_t line;    // as field_window counts them
    unsigned sides;      // the boundaries that it would cross
    double factor;
  };

  /// A bit for each side of `box` that the cell touches.
  static unsigned sides_of(std::size_t x, std::size_t y, std::size_t z, const gallery::grid& box) {
    const auto ends = [](std::size_t i, std::size_t n) {
      return (i == 0 ? 1U : 0U) | (i + 1 == n ? 2U : 0U);
    };
    return ends(x, box.nx) | ends(y, box.ny) << 2U | ends(z, box.nz) << 4U;
  }

  std::size_t fill_row(std::size_t cell, unsigned sides, std::array<entry, 27>& row) const {
    const step& centre = steps_[steps_.size() / 2];
    const double own = varying_ ? field_.at(centre.line, cell) : 1;
    std::size_t count = 0;
    std::size_t diagonal = 0;
    double sum = 0;
    for (const step& to : steps_) {
      if (&to == &centre) {
        diagonal = count++;
        continue;
      }
      const bool inside = (to.sides & sides) == 0;
      const double other = varying_ && inside ? field_.at(to.line, cell + to.offset) : own;
      const double weight = own * other * to.factor / (own + other);
      sum += weight;
      if (inside) row[count++] = {cell + to.offset, -weight};
    }
    row[diagonal] = {cell, sum};
    return count;
  }

  gallery::grid size_;
  bool varying_;
  field_window field_;
  std::vector<step> steps_;
};

inline triplets<double> stencil_problem(std::string_view name, const stencil& shape,
                                        const gallery::grid& size, const gallery::options& wanted) {
  const index_range own = own_cells(name, size, wanted, shape.points);
  const stencil_rows rows(shape, size, own, wanted);
  return collect_rows(size.cells(), own, wanted.threads, [&](index_range cells, auto emit) {
    rows.for_each_row(cells, [&](std::size_t cell, std::span<const stencil_rows::entry> row) {
      for (const auto& entry : row) emit(cell, entry.cell, entry.value);
    });
  });
}

}  // namespace detail

namespace gallery {

/// The five-point Laplacian on `grid{nx, ny}`: 4 on the diagonal and -1 for each neighbour.
inline triplets<double> poisson5(const grid& size, const options& wanted = {}) {
  if (size.nz != 1) detail::fail<argument_error>("poisson5 has two dimensions, but nz is ", size.nz);
  return detail::stencil_problem("poisson5", {.points = 5, .varying = false}, size, wanted);
}

/// The five-point Laplacian on a square.
triplets<double> poisson5(std::integral auto side, const options& wanted = {}) {
  return poisson5(grid(side, side), wanted);
}

/// The seven-point Laplacian: 6 on the diagonal and -1 for each neighbour.
inline triplets<double> poisson7(const grid& size, const options& wanted = {}) {
  return detail::stencil_problem("poisson7", {.varying = false}, size, wanted);
}

/// Seven-point diffusion with log-normal coefficients: symmetric and positive definite.
inline triplets<double> diffusion7(const grid& size, const options& wanted = {}) {
  return detail::stencil_problem("diffusion7", {}, size, wanted);
}

/// `diffusion7` with the weights of the three lower neighbours times 1.5: not symmetric.
inline triplets<double> convection7(const grid& size, const options& wanted = {}) {
  return detail::stencil_problem("convection7", {.lower_factor = 1.5}, size, wanted);
}

/// 27-point diffusion with log-normal coefficients: symmetric and positive definite.
inline triplets<double> stencil27(const grid& size, const options& wanted = {}) {
  return detail::stencil_problem("stencil27", {.points = 27}, size, wanted);
}

}  // namespace gallery
}  // namespace lacuna::inline LACUNA_ABI
