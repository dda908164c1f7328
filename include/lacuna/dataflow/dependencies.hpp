// Which numbered tasks wait for which.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include <lacuna/core/error.hpp>
#include <lacuna/core/function_ref.hpp>
#include <lacuna/core/index.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace dataflow {

/// Task `after` starts only when task `before` has ended.
struct edge {
  std::size_t before = 0;
  std::size_t after = 0;
};

}  // namespace dataflow

namespace detail {

/// An acyclic graph of tasks. A repeated edge is simply counted twice.
struct task_links {
  std::vector<std::size_t> offsets = {0};
  std::vector<local_index> successors;
  std::vector<local_index> waits;  // the edges into each task
  std::vector<local_index> roots;  // ascending
  std::vector<local_index> order;  // for one thread: always the lowest task that is ready
  std::size_t depth = 0;           // the tasks on the longest path

  task_links() = default;

  task_links(std::size_t tasks, std::span<const dataflow::edge> edges,
             function_ref<std::string(std::size_t)> name_of) {
    if (std::max(tasks, edges.size()) > max_local_size)
      fail<limit_error>("a dataflow plan holds up to ", max_local_size, " tasks and edges");
    offsets.resize(tasks + 1);
    waits.resize(tasks);
    for (const auto [before, after] : edges) {
      if (before >= tasks || after >= tasks)
        fail<argument_error>("edge ", position_text(before, after), " is out of range for ", tasks, " tasks");
      ++offsets[before];
      ++waits[after];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    successors.resize(edges.size());
    for (const auto [before, after] : std::views::reverse(edges))
      successors[--offsets[before]] = to_local(after);
    sort_topologically(edges, name_of);
  }

  [[nodiscard]] std::span<const local_index> after(std::size_t task) const {
    return {successors.data() + offsets[task], successors.data() + offsets[task + 1]};
  }

 private:
  void sort_topologically(std::span<const dataflow::edge> edges,
                          function_ref<std::string(std::size_t)> name_of) {
    for (std::size_t task = 0; task < waits.size(); ++task) {
      if (waits[task] == 0) roots.push_back(to_local(task));
    }
    std::priority_queue ready(std::greater<>{}, roots);
    std::vector<local_index> left = waits;
    std::vector<std::size_t> level(waits.size(), 1);
    while (!ready.empty()) {
      const local_index task = order.emplace_back(ready.top());
      ready.pop();
      depth = std::max(depth, level[task]);
      for (const local_index next : after(task)) {
        level[next] = std::max(level[next], level[task] + 1);
        if (--left[next] == 0) ready.push(next);
      }
    }
    if (order.size() < waits.size()) fail_on_cycle(edges, left, name_of);
  }

  // Every task that is left waits for another such task, so a long enough walk backwards ends on a cycle.
  [[noreturn]] static void fail_on_cycle(std::span<const dataflow::edge> edges,
                                         const std::vector<local_index>& left,
                                         function_ref<std::string(std::size_t)> name_of) {
    std::vector<std::size_t> blocker(left.size());
    std::size_t start = 0;
    for (const auto [before, after] : edges) {
      if (left[before] != 0) blocker[start = after] = before;
    }
    for (std::size_t step = 0; step < left.size(); ++step) start = blocker[start];
    const auto name = [&](std::size_t task) { return name_of ? name_of(task) : text("task ", task); };
    constexpr std::size_t most_named = 12;
    std::string path = name(start);
    std::size_t task = start;
    std::size_t length = 0;
    do {
      task = blocker[task];
      if (++length <= most_named)
        path.append(length == 1 ? "" : ", which").append(" waits for " + name(task));
    } while (task != start);
    if (length > most_named) path += text(", and so on for ", length - most_named, " more steps");
    fail<argument_error>("the graph has a cycle: ", path);
  }
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
