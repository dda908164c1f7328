// Cutting a sweep lengthways, into strips that threads or ranks can work on one behind the other.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <lacuna/triangular/sweep_tasks.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Deals the tasks `goals` to `count` strips, shallowest first, and gives each task the first strip that
/// needs it, or else `count`. If the goals are the last plane of a grid, a strip is some lines of all planes.
inline std::vector<std::size_t> strips_of(const sweep_tasks& tasks, std::vector<std::size_t> goals,
                                          std::size_t count) {
  std::vector<std::size_t> depth(tasks.size());
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    for (const local_index other : tasks.needs.columns_of(t))
      depth[t] = std::max(depth[t], depth[other] + tasks.work[other]);
  }
  std::ranges::sort(goals, {}, [&](std::size_t t) { return std::pair(depth[t], t); });
  std::vector<std::size_t> strip(tasks.size(), count);
  for (std::size_t k = 0; k < goals.size(); ++k) strip[goals[k]] = k * count / goals.size();
  for (std::size_t t = tasks.size(); t-- != 0;) {
    for (const local_index other : tasks.needs.columns_of(t)) strip[other] = std::min(strip[other], strip[t]);
  }
  return strip;
}

/// The stage in which a rank runs each task. `stage` says when its inputs from other ranks are there, and
/// `awaited` lists the tasks whose results other ranks read. Each strip of those is a stage of its own.
inline std::vector<std::size_t> stages_of(const sweep_tasks& tasks, std::vector<std::size_t> stage,
                                          const std::vector<std::size_t>& awaited, std::size_t ranks) {
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    for (const local_index other : tasks.needs.columns_of(t)) stage[t] = std::max(stage[t], stage[other]);
  }
  // A wide strip streams better from memory, but each rank starts two strips behind the one before.
  const std::size_t strips = std::min({std::size_t{32}, 8 * ranks, awaited.size()});
  const std::vector<std::size_t> strip = strips_of(tasks, awaited, strips);
  std::size_t start = SIZE_MAX;
  for (const std::size_t t : awaited) start = std::min(start, stage[t]);
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    // What can be done while the rank waits to begin its first strip is not put off.
    if (stage[t] >= start) stage[t] = std::max(stage[t], start + strip[t]);
  }
  return stage;
}

/// A serial schedule that keeps its tasks, for a caller that orders them itself.
struct kept_tasks {
  struct plan : sweep_tasks {
    plan(const sparsity& a, triangle side, std::size_t /*threads*/, std::span<const local_index> entries = {})
        : sweep_tasks(a, side, entries) {}
    void run(row_solver solve) const { std::ranges::for_each(rows, solve); }
  };
};

}  // namespace lacuna::inline LACUNA_ABI::detail
