// A split of the unknowns that follows the matrix's graph.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <lacuna/mpi/balance.hpp>
#include <lacuna/mpi/numbering.hpp>
#include <lacuna/ordering/partitioner.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Some consecutive triplets in one block of the matrix.
struct graph_edge {
  local_index from;
  local_index to;
  local_index entries;
};

template <partitioner Partitioner>
std::vector<std::size_t> cut_graph(const buffer<graph_edge>& edges, std::size_t vertices, std::size_t parts,
                                   const Partitioner& cut) {
  const sparsity graph =
      assemble_edits(assembler<float>(vertices, vertices, 2 * edges.size(), false, 1), edges.size(),
                     [&](index_range some, auto visit) {
                       for (const graph_edge& e : std::span(edges).subspan(some.first, some.size())) {
                         if (e.from == e.to) continue;
                         visit({e.from, e.to, 0});
                         visit({e.to, e.from, 0});
                       }
                     });
  std::vector<std::size_t> weights(vertices);
  for (const graph_edge& e : edges) weights[e.from] += e.entries;
  std::vector<std::size_t> part_of = cut(graph, std::span<const std::size_t>(weights), parts);
  if (part_of.size() != vertices ||
      std::ranges::any_of(part_of, [&](std::size_t part) { return part >= parts; }))
    fail<argument_error>("the partitioner must give each of ", vertices, " vertices a part below ", parts);
  return part_of;
}

}  // namespace detail

/// Collective: a numbering in which each rank owns one part of a square matrix's graph, with about equally
/// many entries. Its ids are the old indices. A `block` of consecutive rows stays together, and the last rank
/// takes what is left over. Rank 0 holds the whole graph while `cut` runs.
///
///     const numbering parts = partition_graph(world, mine, metis{});
///     distributed_matrix<csr> A(parts.owners(), parts.renumbered(mine));
template <number T, partitioner Partitioner>
[[nodiscard]] numbering partition_graph(const mpi::communicator& group, const triplets<T>& mine,
                                        const Partitioner& cut, std::size_t block = 1) {
  using detail::graph_edge;
  const std::size_t vertices = detail::even_rows(group, mine, block).global_size() / block;
  auto edges = detail::deliver<graph_edge>(group, [&](detail::by_rank<graph_edge>& out) {
    detail::require_square(mine.rows(), mine.cols(), "partition_graph");
    detail::require_local_size(vertices, vertices);
    for (const triplet<T>& t : mine) {
      const graph_edge e{detail::to_local(t.row / block), detail::to_local(t.col / block), 0};
      if (std::max(e.from, e.to) == vertices) continue;
      if (out[0].empty() || out[0].back().from != e.from || out[0].back().to != e.to) out[0].push_back(e);
      ++out[0].back().entries;
    }
  });
  const auto ids = detail::deliver<std::size_t>(group, [&](detail::by_rank<std::size_t>& out) {
    if (group.rank() != 0) return;
    const auto all = detail::joined(std::exchange(edges, {}));
    const std::vector<std::size_t> part_of = detail::cut_graph(all, vertices, group.size(), cut);
    for (std::size_t i = 0; i < mine.rows(); ++i)
      out[i / block < vertices ? part_of[i / block] : group.size() - 1].push_back(i);
  });
  return {group, ids[0]};
}

/// Collective: the same for a matrix, whose `to_triplets()` the numbering then takes.
template <distributed_sparse A, partitioner Partitioner>
[[nodiscard]] numbering partition_graph(const A& a, const Partitioner& cut, std::size_t block = 1) {
  return partition_graph(a.range_space().group(), detail::agreed_triplets(a), cut, block);
}

}  // namespace lacuna::inline LACUNA_ABI
