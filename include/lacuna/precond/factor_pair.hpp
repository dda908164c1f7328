// The two triangles of a factorisation, and how its numeric step runs on threads.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>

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

/// Calls `work(lane, rows)` as a lower solve would. The error of the lowest rows reaches the caller, and is
/// thus the one that a single thread would have met. Rows after an error are passed over.
inline void eliminate_on(const sweep::automatic::plan& plan, task_pipeline::lane_solver work,
                         std::size_t lead = max_local_size) {
  std::mutex lock;
  std::exception_ptr failure;
  std::atomic<std::size_t> failed_at = max_local_size;
  plan.run_in_lanes(
      [&](std::size_t lane, index_range rows) {
        if (rows.first > failed_at) return;
        try {
          work(lane, rows);
        } catch (...) {
          const std::scoped_lock hold(lock);
          if (rows.first > failed_at) return;
          failed_at = rows.first;
          failure = std::current_exception();
        }
      },
      lead);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
