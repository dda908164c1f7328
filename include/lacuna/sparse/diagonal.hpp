// The main diagonal of a matrix.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/sparse/basic_matrix.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The entries (i, i), with zeros where the pattern has none.
template <sparse_matrix A>
[[nodiscard]] std::vector<value_t<A>> diagonal(const A& a) {
  std::vector<value_t<A>> out(std::min(a.rows(), a.cols()), value_t<A>(0));
  a.for_each_row_part([&](std::size_t, index_range share) {
    const index_range square = intersection(share, {0, out.size()});
    if (square.empty()) return;
    a.for_each_entry(square, square,
                     [at = out.data()](std::size_t i, std::size_t j, const value_t<A>& value) {
                       if (i == j) at[i] += value;
                     });
  });
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI
