// The two triangles of a factorisation, and how its numeric step runs on threads.
#pragma once

#include <lacuna/triangular/triangular.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// L, with its unit diagonal, and U, laid out for one pattern and not yet filled.
template <precision Precision>
struct factor_pair {
  using factor = triangular<automatic, Precision>;

  factor l;
  factor u;

  /// With `whole_blocks`, the diagonal blocks of `choice` belong to U.
  factor_pair(const layout_choice& choice, const sparsity& a, bool whole_blocks, std::size_t first_row,
              const matrix_options& options)
      : l({choice, a, {lower, unit_diagonal, first_row, whole_blocks}, options}, a, options),
        u({choice, a, {upper, stored_diagonal, first_row, whole_blocks}, options}, a, options) {}
};

/// `factor.solve(b, x)`, unchecked, with a hook just before and just after each chunk. Either may be empty.
template <precision Precision, number V>
void solve_between(const triangular<automatic, Precision>& factor, const V* b, V* x, chunk_hook before,
                   chunk_hook after) {
  with_layout(factor.layout(), [&](const auto& l) {
    const std::size_t batch = 1 + l.groups() * chunk_rows / (factor.rows() + 1);
    factor.schedule().run_in_lanes([&l, batch, b, x, before, after](std::size_t lane, index_range groups) {
      for_each_block(l.shape().side, groups, batch, [&](index_range some) {
        const index_range rows{l.first_row(some.first), l.first_row(some.last)};
        if (before) before(lane, rows);
        l.solve(some, b, x);
        if (after) after(lane, rows);
      });
    });
  });
}

/// w = D^-1 y, for the stored diagonal or diagonal blocks D of `factor`.
template <precision Precision, number V>
void divide_by_diagonal(const triangular<automatic, Precision>& factor, const V* y, V* w,
                        std::size_t threads) {
  with_layout(factor.layout(), [&](const auto& l) {
    for_each_chunk(factor.rows(), threads, [&](std::size_t, index_range chunk) {
      for (std::size_t i = chunk.first; i < chunk.last; ++i) {
        const index_range block = piece(factor.rows(), l.block_size(), i / l.block_size());
        V sum(0);
        for (std::size_t k = 0; k < block.size(); ++k)
          sum += times(convert<V>(l.inverse(i, k)), y[block.first + k]);
        w[i] = sum;
      }
    });
  });
}

/// Calls `work(lane, rows)` as a lower solve would. The error of the lowest rows reaches the caller, and is
/// thus the one that a single thread would have met. Rows after an error are passed over.
inline void eliminate_on(const sweep::automatic::plan& plan, task_pipeline::lane_solver work,
                         std::size_t lead = max_local_size) {
  held_failure failure;
  plan.run_in_lanes(
      [&](std::size_t lane, index_range rows) {
        if (!failure.precedes(rows.first)) failure.attempt([&] { work(lane, rows); }, rows.first);
      },
      lead);
  failure.rethrow();
}

}  // namespace lacuna::inline LACUNA_ABI::detail
