// A model problem on an unstructured mesh.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <utility>
#include <vector>

#include <lacuna/gallery/point_cloud.hpp>
#include <lacuna/gallery/problem.hpp>
#include <lacuna/ordering/rcm.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// The rows of the Laplacian of a point cloud, in reverse Cuthill-McKee order.
class mesh_rows {
 public:
  /// Joining each point to this many others, both ways, leaves it with about 16 neighbours.
  static constexpr std::size_t nearest = 14;

  mesh_rows(std::size_t count, const gallery::options& wanted)
      : cloud_(count, wanted.seed),
        graph_(undirected_graph(cloud_.nearest(std::min(nearest, count - 1), thread_count(wanted.threads)))),
        point_of_(order_graph_by_rcm(graph_)),
        row_of_(count) {
    for (std::size_t row = 0; row < count; ++row) row_of_[point_of_[row]] = to_local(row);
    const auto points = cloud_.points();
    const std::size_t least_x = std::min_element(points.begin(), points.end())->front();
    anchored_up_to_ = std::max(point_cloud::unit / 100, least_x);
  }

  template <class Emit>
  void operator()(index_range rows, Emit emit) const {
    std::vector<local_index> columns;
    for (std::size_t row = rows.first; row < rows.last; ++row) {
      const local_index point = point_of_[row];
      double diagonal = cloud_.points()[point][0] <= anchored_up_to_ ? 1 : 0;
      columns.assign(1, to_local(row));
      for (const local_index other : graph_.columns_of(point)) {
        columns.push_back(row_of_[other]);
        diagonal += weight(point, other);
      }
      std::sort(columns.begin(), columns.end());
      for (const local_index col : columns) {
        emit(row, col, col == row ? diagonal : -weight(point, point_of_[col]));
      }
    }
  }

 private:
  /// 1 / (0.1 + 100 distance), arranged so that nothing is added to a rounded product.
  [[nodiscard]] double weight(std::size_t i, std::size_t j) const {
    return 0.01 / (0.001 + std::sqrt(static_cast<double>(cloud_.squared_distance(i, j))) / point_cloud::unit);
  }

  point_cloud cloud_;
  sparsity graph_;
  std::vector<local_index> point_of_;
  std::vector<local_index> row_of_;
  std::size_t anchored_up_to_ = 0;  // x < 0.01, or the least x if no point lies there
};

inline triplets<double> mesh_problem(std::size_t points, const gallery::options& wanted) {
  const index_range own = own_cells("mesh", {points, 1}, wanted, mesh_rows::nearest + 3);
  const std::size_t arcs = 2 * mesh_rows::nearest * points;
  require_memory(2.0 * sizeof(local_index) * static_cast<double>(arcs),
                 text("a mesh of ", points, " points"));
  require_local_entries(arcs);
  return collect_rows(points, own, wanted.threads, mesh_rows(points, wanted));
}

}  // namespace detail

namespace gallery {

/// The Laplacian of random points in the unit cube, each joined to about 16 near ones, in reverse
/// Cuthill-McKee order: symmetric and positive definite. Every part builds the whole graph to order it.
triplets<double> mesh(std::integral auto points, const options& wanted = {}) {
  return detail::mesh_problem(static_cast<std::size_t>(points), wanted);
}

}  // namespace gallery
}  // namespace lacuna::inline LACUNA_ABI
