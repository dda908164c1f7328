// Consecutive rows with equally many entries for each rank.
#pragma once

#include <array>
#include <numeric>
#include <vector>

#include <lacuna/mpi/row_sources.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Collective: the rows of all ranks' triplets, split evenly in whole blocks. Throws unless they agree.
template <number T>
partition even_rows(const mpi::communicator& group, const triplets<T>& mine, std::size_t block) {
  partition rows = partition::even(group, mine.rows(), block);
  group.agree([&] {
    mine.require_well_formed();
    for (const triplet<T>& t : mine) require_inside(t.row, t.col, mine.rows(), mine.cols());
  });
  return rows;
}

}  // namespace detail

/// Collective: a split of the rows, in whole blocks, that gives each rank about equally many of all ranks'
/// triplets. The last rank also takes what is left over from whole blocks.
template <number T>
[[nodiscard]] partition balanced_partition(const mpi::communicator& group, const triplets<T>& mine,
                                           std::size_t block = 1) {
  partition even = detail::even_rows(group, mine, block);
  struct run {
    std::size_t row;
    std::size_t count;
  };
  const auto runs = detail::deliver<run>(group, [&](detail::by_rank<run>& out) {
    for (const triplet<T>& t : mine) {
      auto& list = out[even.owner_of(t.row)];
      if (list.empty() || list.back().row != t.row) list.push_back({t.row, 0});
      ++list.back().count;
    }
  });
  std::vector<std::size_t> weights;
  group.agree([&] {
    weights.resize(detail::divide_up(even.size(), block));
    for (const run& r : detail::joined(runs)) weights[(r.row - even.first()) / block] += r.count;
  });
  const partition entries = partition::from_local_size(group, std::reduce(weights.begin(), weights.end()));
  if (entries.global_size() == 0) return even;

  // A block goes to the rank whose even share of the entries holds its middle.
  std::vector<std::size_t> sizes(group.size());
  const double share = static_cast<double>(entries.global_size()) / static_cast<double>(group.size());
  for (std::size_t b = 0, before = entries.first(); b < weights.size(); before += weights[b++]) {
    const std::size_t rows = detail::piece(even.size(), block, b).size();
    const auto rank = static_cast<std::size_t>(static_cast<double>(2 * before + weights[b]) / 2 / share);
    sizes[rows < block ? group.size() - 1 : std::min(rank, group.size() - 1)] += rows;
  }
  group.sum(std::span(sizes));
  return partition::from_local_size(group, sizes[group.rank()]);
}

/// Collective: the same for the entries of a matrix, to redistribute it by.
template <distributed_sparse A>
[[nodiscard]] partition balanced_partition(const A& a, std::size_t block = 1) {
  return balanced_partition(a.range_space().group(), detail::agreed_triplets(a), block);
}

}  // namespace lacuna::inline LACUNA_ABI
