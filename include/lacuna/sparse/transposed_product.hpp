// The product with the transpose of a matrix that is stored by rows.
#pragma once

#include <span>
#include <vector>

#include <lacuna/dataflow/workspaces.hpp>
#include <lacuna/sparse/stored.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Each thread adds its rows to sums of its own, for the columns that they reach. Those are reserved at
/// set-up and first touched by a product, and are added up in the order of the rows.
template <number T>
class transposed_product {
 public:
  /// `cuts` are the bounds of the threads' rows, and `reach(rows)` the columns that those may write to.
  transposed_product(std::span<const std::size_t> cuts, std::size_t cols, std::size_t entries,
                     function_ref<index_range(index_range)> reach)
      : cols_(cols) {
    const std::size_t threads = cuts.size() - 1;
    // Threads pair up until their sums no longer outweigh the matrix.
    for (std::size_t step = 1; step < threads; step *= 2) {
      for (std::size_t k = 0; k < threads; k += step) {
        const index_range rows{cuts[k], cuts[std::min(k + step, threads)]};
        const index_range used = intersection(reach(rows), {0, cols});
        shares_.push_back({rows, used, std::max(room_, used.first) - used.first});
        room_ = shares_.back().origin + used.last;
      }
      if (room_ <= 2 * entries) {
        sums_.lend([](buffer<T>&) {}, room_);
        return;
      }
      shares_.clear();
      room_ = 0;
    }
  }

  template <class Stored, class Reader>
  void run(const Stored& a, index_range rows, const product<T>& p, Reader read) const {
    if (shares_.empty() || p.is_reproducible()) {
      p.clear({0, cols_});
      return a.add_transposed(rows, {0, cols_}, p, read);
    }
    const auto on_threads = [&](buffer<T>& sums) {
      for_each_part(shares_.size(), [&](std::size_t part) {
        const share& own = shares_[part];
        const auto plain = product<T>(p.x(), sums.data() + own.origin).from_memory(p.is_from_memory());
        plain.clear(own.cols);
        a.add_transposed(own.rows, own.cols, plain, read);
      });
      for_each_share(cols_, shares_.size(),
                     [&](std::size_t, index_range some) { finish(sums.data(), some, p); });
    };
    sums_.lend(on_threads, room_);
  }

 private:
  struct share {
    index_range rows;
    index_range cols;
    std::size_t origin;  // where its sum for column 0 would lie
  };

  void finish(const T* sums, index_range cols, const product<T>& p) const {
    for_each_piece(cols, p.batch, [&](index_range some) {
      p.set_batch(some, [&](T* totals) {
        std::fill_n(totals, some.size(), T(0));
        for (const share& each : shares_) {
          const index_range both = intersection(some, each.cols);
          if (both.empty()) continue;
          const vector_ref to{totals + (both.first - some.first)};
          const vector_ref from{sums + each.origin + both.first};
          for_each_lanes<T>({0, both.size()}, [=](auto k) { to[k] += from[k]; });
        }
      });
    });
  }

  std::size_t cols_;
  std::size_t room_ = 0;
  std::vector<share> shares_;
  workspaces<buffer<T>> sums_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
