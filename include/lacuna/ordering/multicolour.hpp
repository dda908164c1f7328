// The multicolour ordering, which groups rows that do not depend on each other.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <lacuna/ordering/undirected_graph.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Row and column `order[k]` become number `k`. Colour c then has the numbers from `starts[c]` to
/// `starts[c + 1] - 1`, and no entry couples two of them.
struct colouring {
  std::vector<local_index> order;
  std::vector<std::size_t> starts = {0};

  [[nodiscard]] std::size_t colours() const { return starts.size() - 1; }
};

/// Gives each row in turn the first colour that no neighbour in A + A^T has: red-black on a 5- or 7-point
/// grid. Rows keep their order within a colour.
inline colouring multicolour(const sparsity& a) {
  detail::require_square(a.rows, a.cols, "the multicolour ordering");
  const sparsity graph = detail::undirected_graph(a);
  colouring out{std::vector<local_index>(a.rows)};
  buffer<local_index> colour(a.rows);
  std::vector<std::size_t> barred_for;  // the last row that found each colour on a neighbour
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (const local_index j : graph.columns_of(i)) {
      if (j < i) barred_for[colour[j]] = i;
    }
    const auto free = std::ranges::find_if(barred_for, [i](std::size_t row) { return row != i; });
    colour[i] = static_cast<local_index>(free - barred_for.begin());
    if (free == barred_for.end()) {
      barred_for.push_back(i);
      out.starts.push_back(0);
    }
    ++out.starts[colour[i] + 1];
  }
  std::partial_sum(out.starts.begin(), out.starts.end(), out.starts.begin());
  std::vector<std::size_t> next = out.starts;
  for (std::size_t i = 0; i < a.rows; ++i) out.order[next[colour[i]]++] = detail::to_local(i);
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI
