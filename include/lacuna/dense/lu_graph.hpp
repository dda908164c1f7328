// LU with partial pivoting as a graph of tasks on tiles of whole columns.
#pragma once

#include <vector>

#include <lacuna/dataflow/plan.hpp>
#include <lacuna/dense/lu_kernels.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The columns are cut into panels. Step k applies panel k to those on its right, in a few wide tiles, since
/// each tile's product packs the panel anew. The look-ahead is a task that updates the next panel alone and
/// factors it at once; it has the lowest number of its step, so the panels run beside the updates. The row
/// exchanges reach the columns on the left at the end, when each column can take all of them in one visit.
class lu_graph {
 public:
  lu_graph() = default;

  /// A `width` of 0 suits the panels to the order and the threads.
  lu_graph(std::size_t order, std::size_t width, std::size_t threads) {
    if (width == 0) width = std::clamp<std::size_t>(order / (6 * threads) / 48 * 48, 48, 384);
    const std::size_t panels = divide_up(order, width);
    const auto columns = [&](index_range some) {
      return index_range{some.first * width, std::min(order, some.last * width)};
    };
    std::vector<dataflow::edge> edges;
    std::vector<std::size_t> writer(panels);  // the last task to change each panel
    if (panels != 0) tasks_.push_back({kind::factor, {}, columns({0, 1})});
    for (std::size_t k = 0; k + 1 < panels; ++k) {
      const auto add = [&](kind what, index_range some) {
        edges.push_back({writer[k], tasks_.size()});
        for (std::size_t j = some.first; j < some.last; ++j) {
          const std::size_t before = std::exchange(writer[j], tasks_.size());
          if (before != edges.back().before) edges.push_back({before, tasks_.size()});
        }
        tasks_.push_back({what, columns({k, k + 1}), columns(some)});
      };
      add(kind::factor, {k + 1, k + 2});
      const std::size_t rest = panels - k - 2;
      const std::size_t tiles = std::min(rest, threads);
      for (std::size_t tile = 0; tile < tiles; ++tile) {
        const index_range some = even_part(rest, tiles, tiles - 1 - tile);  // the narrowest first
        add(kind::update, {panels - some.last, panels - some.first});
      }
    }
    for (std::size_t k = 0; k + 1 < panels; ++k) {
      edges.push_back({writer.back(), tasks_.size()});
      tasks_.push_back({kind::exchange, {(k + 1) * width, order}, columns({k, k + 1})});
    }
    plan_ = dataflow::plan(tasks_.size(), edges, threads, {}, dataflow::priority::lowest);
  }

  [[nodiscard]] std::size_t threads() const { return plan_.threads(); }

  /// Factors a column-major matrix in place.
  template <number T>
  void run(dense_view<T> a, std::span<local_index> pivots) const {
    plan_.run([&](std::size_t number) {
      [[maybe_unused]] const blas_threads alone(1);
      const auto& [what, steps, cols] = tasks_[number];
      if (what == kind::exchange) return exchange_rows<T>(a.block({0, a.rows()}, cols), pivots, steps);
      if (!steps.empty()) update_columns<T>(a, pivots, steps, cols);
      if (what == kind::factor) factor_panel(a, pivots, cols);
    });
  }

 private:
  enum class kind : std::uint8_t { update, factor, exchange };

  struct task {
    kind what;
    index_range steps;  // the steps of the elimination that it applies
    index_range cols;   // the columns that it changes
  };

  std::vector<task> tasks_;
  dataflow::plan plan_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
