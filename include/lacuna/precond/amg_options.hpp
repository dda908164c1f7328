// The choices of multigrid.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <lacuna/core/error.hpp>

namespace lacuna::inline LACUNA_ABI {

/// `plain` interpolates by constants on each aggregate, and `smoothed` by one Jacobi step on those.
/// `automatic` is `smoothed` if near-null-space vectors are given.
enum class aggregation : std::uint8_t { automatic, plain, smoothed };

/// `automatic` is `w` for plain aggregation, and `v` for smoothed.
enum class cycle : std::uint8_t { automatic, v, w };

struct amg_options {
  lacuna::aggregation aggregation = aggregation::automatic;
  lacuna::cycle cycle = cycle::automatic;
  /// The unknowns of a node, which stay in one aggregate. 0 takes the blocks of a pattern that has full ones.
  std::size_t block_size = 0;
  /// This process's elements of the vectors that A nearly maps to zero, such as `rigid_body_modes`. If there
  /// are none, they are a constant for each unknown of a node.
  std::vector<std::vector<double>> near_null_space = {};
  /// The nodes of an aggregate, rounded up to a power of two. 0 takes 8, or 16 if smoothed.
  std::size_t aggregate_size = 0;
  /// The smoother's steps before and after the coarse correction. 0 takes 2 of Jacobi, or 1 of another.
  std::size_t sweeps = 0;
  /// Coarsening stops at this many rows, at most 256, which are then solved exactly.
  std::size_t coarsest_rows = 100;
  /// A level with fewer rows than this on the average rank moves to fewer ranks.
  std::size_t gather_below = 500;
};

/// The motions that do not strain a body: 3 in a plane and 6 in space. `coordinates` has `dimension` numbers
/// for each of this process's nodes.
inline std::vector<std::vector<double>> rigid_body_modes(std::span<const double> coordinates,
                                                         std::size_t dimension) {
  if ((dimension != 2 && dimension != 3) || coordinates.size() % dimension != 0) {
    detail::fail<argument_error>("rigid_body_modes needs 2 or 3 coordinates for each node, not ",
                                 coordinates.size(), " in dimension ", dimension);
  }
  const std::size_t rotations = dimension == 2 ? 1 : 3;
  std::vector<std::vector<double>> modes(dimension + rotations, std::vector<double>(coordinates.size()));
  for (std::size_t node = 0; node < coordinates.size(); node += dimension) {
    for (std::size_t axis = 0; axis < dimension; ++axis) modes[axis][node + axis] = 1;
    for (std::size_t axis = 0; axis < rotations; ++axis) {
      const std::size_t next = (axis + 1) % dimension;
      modes[dimension + axis][node + axis] = -coordinates[node + next];
      modes[dimension + axis][node + next] = coordinates[node + axis];
    }
  }
  return modes;
}

}  // namespace lacuna::inline LACUNA_ABI
