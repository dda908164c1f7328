// A whole sparse matrix on one rank, and from there to all.
#pragma once

#include <array>

#include <lacuna/mpi/distributed_matrix.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Collective: the whole matrix on `root`. The other ranks get one with the same columns and no rows.
template <distributed_sparse A>
[[nodiscard]] compressed_rows<value_t<A>> gather(const A& a, std::size_t root = 0) {
  a.range_space().group().require_root(root);
  auto own = detail::collect_rows<value_t<A>>(a.range_space().all_on(root), a.domain_space().all_on(root), a);
  own.local.cols = a.cols();
  return std::move(own.local);
}

/// Collective: the matrix that `root` passes, split evenly, as in `scatter<distributed_matrix<csr>>(world,
/// A)`. The other ranks' `whole` is not read, and may be empty.
template <distributed_sparse Distributed, matrix_source Whole>
[[nodiscard]] Distributed scatter(const mpi::communicator& group, const Whole& whole, std::size_t root = 0,
                                  const matrix_options& options = {}) {
  using T = typename Whole::value_type;
  group.require_root(root);
  triplets<T> mine;
  group.agree([&] {
    if (group.rank() != root) return;
    const auto& all = detail::rows_from<T>(whole, thread_count(options.threads));
    mine = triplets<T>(all.rows, all.cols);
    detail::append_entries(mine, all, 0, 0);
  });
  std::array shape{mine.rows(), mine.cols()};
  group.broadcast(std::span<std::size_t>(shape), root);
  if (group.rank() != root) mine = triplets<T>(shape[0], shape[1]);
  return Distributed(group, mine, options);
}

}  // namespace lacuna::inline LACUNA_ABI
