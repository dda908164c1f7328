// A schedule's plan for the groups of rows that a layout solves as one.
#pragma once

#include <utility>

#include <lacuna/sparse/format.hpp>
#include <lacuna/triangular/sweep.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// `Plan` for groups of the rows of `a`. `connect(g, graph)` adds the groups that `g` needs, and returns the
/// row after its last.
template <class Plan>
[[gnu::noinline]] Plan plan_groups(const sparsity& a, std::size_t groups, triangle side, std::size_t threads,
                                   function_ref<std::size_t(std::size_t, graph_builder&)> connect) {
  if constexpr (std::same_as<Plan, sweep::automatic::plan>) {
    if (!Plan::may_be_parallel(a.entries(), threads)) return Plan(groups);
  }
  graph_builder graph(groups);
  buffer<local_index> entries(groups + 1, 0);
  for (std::size_t g = 0; g < groups; ++g) {
    entries[g + 1] = a.offsets[connect(g, graph)];
    graph.end_row();
  }
  if constexpr (std::constructible_from<Plan, sparsity, triangle, std::size_t, sweep::entry_counts>) {
    return Plan(std::move(graph).finished(), side, threads, entries);
  } else {
    return Plan(std::move(graph).finished(), side, threads);
  }
}

/// `Sweep`'s plan for the groups of a layout of `a`.
template <sweep_policy Sweep, class Layout>
typename Sweep::plan plan_sweep(const Layout& layout, const sparsity& a, std::size_t threads) {
  using plan = typename Sweep::plan;
  const triangle side = layout.shape().side;
  if constexpr (requires { layout.for_each_needed(0, any_visitor{}); }) {
    return plan_groups<plan>(a, layout.groups(), side, threads, [&](std::size_t g, graph_builder& graph) {
      layout.for_each_needed(g, [&](std::size_t other) { graph.add(other); });
      return layout.first_row(g + 1);
    });
  } else {
    return plan(a, side, threads);
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
