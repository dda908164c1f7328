// A square pattern as a graph.
#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The pattern of A + A^T without its diagonal. The rows of `a` need not be sorted.
inline sparsity undirected_graph(const sparsity& a) {
  const auto for_each_arc = [&](auto visit) {
    for (std::size_t i = 0; i < a.rows; ++i) {
      for (const local_index j : a.columns_of(i)) {
        if (j == i) continue;
        visit(to_local(i), j);
        visit(j, to_local(i));
      }
    }
  };
  sparsity graph{a.rows, a.rows, buffer<local_index>(a.rows + 1, 0)};
  for_each_arc([&](local_index from, local_index /*to*/) { ++graph.offsets[from + 1]; });
  counts_to_offsets(graph.offsets);
  graph.columns.resize(graph.entries());
  buffer<local_index> ends = graph.offsets;
  for_each_arc([&](local_index from, local_index to) { graph.columns[ends[from]++] = to; });

  local_index* const all = graph.columns.data();
  local_index kept = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    local_index* const first = all + std::exchange(graph.offsets[i], kept);
    std::sort(first, all + ends[i]);
    for (const local_index j : std::span(first, std::unique(first, all + ends[i]))) all[kept++] = j;
  }
  graph.offsets[a.rows] = kept;
  graph.columns.resize(kept);
  return graph;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
