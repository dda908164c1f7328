// What a graph partitioner must provide.
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI {

/// `p(graph, weights, parts)` gives each vertex a part below `parts`, so that the parts weigh about the same
/// and few edges are cut. The graph is symmetric and has no diagonal. `metis` in adapters/metis.hpp is one.
template <class P>
concept partitioner = requires(const P& p, const sparsity& graph, std::span<const std::size_t> weights) {
  { p(graph, weights, std::size_t{2}) } -> std::convertible_to<std::vector<std::size_t>>;
};

}  // namespace lacuna::inline LACUNA_ABI
