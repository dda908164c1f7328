// Which part of a matrix a triangular solve uses, and the schedule axis.
#pragma once

#include <concepts>
#include <cstdint>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A lower triangle is solved from the first row down, and an upper one from the last row up.
enum class triangle : std::uint8_t { lower, upper };
inline constexpr triangle lower = triangle::lower;
inline constexpr triangle upper = triangle::upper;

/// Whether a triangle has the matrix's diagonal, or ones in its place.
enum class diagonal_kind : std::uint8_t { stored, unit };
inline constexpr diagonal_kind stored_diagonal = diagonal_kind::stored;
inline constexpr diagonal_kind unit_diagonal = diagonal_kind::unit;

/// Solves consecutive rows, in the triangle's direction. All that they need from other rows must be ready.
using row_solver = function_ref<void(index_range)>;

/// An order in which to solve rows. Its `plan` is made once from a square pattern, of which only the
/// given triangle counts, and `run` passes each row to the solver once, after the rows that it depends on.
///
/// Where a format solves several rows as one, the pattern is that of those groups. A plan that takes a
/// fourth argument is then also told how many entries come before each group.
template <class S>
concept sweep_policy = std::constructible_from<typename S::plan, const sparsity&, triangle, std::size_t> &&
                       requires(const typename S::plan& plan, row_solver solve) { plan.run(solve); };

namespace detail {

/// All that makes a triangle of a square matrix.
struct triangle_shape {
  triangle side = lower;
  diagonal_kind kind = stored_diagonal;
  std::size_t first_row = 0;  // that messages count from
  bool whole_blocks = false;  // whether the diagonal is made of dense blocks, which the side does not cut
};

/// The positions of the entries that row `i` depends on.
inline index_range needed_entries(const sparsity& a, triangle side, std::size_t i) {
  return side == lower ? index_range{a.offsets[i], a.lower_bound(i, i)}
                       : index_range{a.lower_bound(i, i + 1), a.offsets[i + 1]};
}

/// The row that is solved just before row `i`. Past either end it is no valid index.
constexpr std::size_t predecessor(triangle side, std::size_t i) {
  return side == lower ? i - 1 : i + 1;
}

/// The index that a sweep through `range` reaches after `step` others.
constexpr std::size_t swept(triangle side, index_range range, std::size_t step) {
  return side == lower ? range.first + step : range.last - 1 - step;
}

/// A distance in bytes, in the direction of a sweep.
constexpr std::size_t onwards(triangle side, std::size_t bytes) {
  return side == lower ? bytes : -bytes;
}

/// Calls `use` with the side as a constant.
template <class Use>
void with_side(triangle side, const Use& use) {
  if (side == lower) {
    use(std::integral_constant<triangle, lower>{});
  } else {
    use(std::integral_constant<triangle, upper>{});
  }
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
