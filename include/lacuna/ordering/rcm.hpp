// The reverse Cuthill-McKee ordering, which draws the entries of a matrix towards its diagonal.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <lacuna/ordering/undirected_graph.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Orders vertices by degree. Ties go to the lower index, so that no sort has a choice.
inline auto by_degree(const sparsity& graph) {
  return [&graph](local_index u, local_index v) {
    return std::pair(graph.row(u).size(), u) < std::pair(graph.row(v).size(), v);
  };
}

/// What a breadth-first search found: how many levels, and where the last one lies in its queue.
struct level_structure {
  std::size_t depth = 0;
  index_range last_level;
};

/// Lists the component of `root` in `queue` in Cuthill-McKee order, and marks it as seen.
inline level_structure search_levels(const sparsity& graph, local_index root, std::span<local_index> queue,
                                     std::vector<bool>& seen) {
  queue[0] = root;
  seen[root] = true;
  level_structure found;
  for (std::size_t size = 1; found.last_level.last < size; ++found.depth) {
    found.last_level = {found.last_level.last, size};
    for (std::size_t k = found.last_level.first; k < found.last_level.last; ++k) {
      const std::size_t before = size;
      for (const local_index next : graph.columns_of(queue[k])) {
        if (seen[next]) continue;
        seen[next] = true;
        queue[size++] = next;
      }
      std::sort(queue.data() + before, queue.data() + size, by_degree(graph));
    }
  }
  return found;
}

/// `reverse_cuthill_mckee` for a pattern that is symmetric already. Each component starts from a
/// pseudo-peripheral vertex, found by restarting from the last level until the depth stops growing.
inline std::vector<local_index> order_graph_by_rcm(const sparsity& graph) {
  std::vector<local_index> order(graph.rows);
  std::vector<bool> seen(graph.rows);
  std::span<local_index> rest(order);
  for (std::size_t start = 0; start < graph.rows; ++start) {
    if (seen[start]) continue;
    level_structure levels = search_levels(graph, to_local(start), rest, seen);
    for (std::size_t depth = 1; levels.depth > depth;) {
      depth = levels.depth;
      const auto component = rest.first(levels.last_level.last);
      const auto farthest = component.last(levels.last_level.size());
      for (const local_index vertex : component) seen[vertex] = false;
      const local_index root = *std::min_element(farthest.begin(), farthest.end(), by_degree(graph));
      levels = search_levels(graph, root, rest, seen);
    }
    rest = rest.subspan(levels.last_level.last);
  }
  std::reverse(order.begin(), order.end());
  return order;
}

}  // namespace detail

/// The reverse Cuthill-McKee ordering of a square pattern: row and column `order[k]` become number `k`.
/// An unsymmetric pattern is ordered as A + A^T, and each connected component stays together.
inline std::vector<local_index> reverse_cuthill_mckee(const sparsity& a) {
  detail::require_square(a.rows, a.cols, "reverse Cuthill-McKee");
  return detail::order_graph_by_rcm(detail::undirected_graph(a));
}

}  // namespace lacuna::inline LACUNA_ABI
