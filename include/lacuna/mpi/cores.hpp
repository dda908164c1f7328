// The cores that the ranks of a node have to share.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <thread>

#include <lacuna/core/threads.hpp>
#include <lacuna/mpi/api.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A bit for each core that this process may run on.
using core_set = std::array<std::uint8_t, 128>;

inline core_set allowed_cores() {
  core_set cores{};
#ifdef __linux__
  if (sched_getaffinity(0, sizeof(cores), reinterpret_cast<cpu_set_t*>(cores.data())) == 0) return cores;
#endif
  const std::size_t count = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, 8 * cores.size());
  for (std::size_t core = 0; core < count; ++core)
    cores[core / 8] |= static_cast<std::uint8_t>(1U << (core % 8));
  return cores;
}

inline std::size_t count_cores(const core_set& cores) {
  std::size_t count = 0;
  for (const std::uint8_t eight : cores) count += static_cast<std::size_t>(std::popcount(eight));
  return count;
}

/// Whether any communicator has shown this process to share its cores with more ranks than there are
/// cores. A later, smaller one cannot see those ranks, but they are still there.
inline std::atomic<bool> node_is_crowded{false};

/// Collective on the ranks of one node: lowers this process's default thread count to its share of the cores.
/// The launcher may have bound each rank to cores of its own, so the node has the union of their sets.
inline void share_cores(MPI_Comm node) {
  const std::size_t neighbours = ask_mpi(MPI_Comm_size, node);
  const core_set mine = allowed_cores();
  core_set ours{};
  check_mpi(MPI_Allreduce(mine.data(), ours.data(), mpi_int(ours.size()), MPI_BYTE, MPI_BOR, node));
  const std::size_t share = std::clamp<std::size_t>(count_cores(ours) / neighbours, 1, count_cores(mine));
  core_share = std::min(core_share.load(), share);
  if (neighbours > count_cores(ours)) node_is_crowded = true;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
