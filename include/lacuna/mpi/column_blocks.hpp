// A dense matrix whose columns are split among ranks.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include <lacuna/dense/dense_view.hpp>
#include <lacuna/mpi/gather.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Rank k holds block column k, in column-major order. It starts as zeros.
template <number T>
class column_blocks {
 public:
  using value_type = T;

  /// Collective. The columns are split evenly, and ranks beyond their number hold none.
  column_blocks(const mpi::communicator& group, std::integral auto rows, std::integral auto cols)
      : column_blocks(static_cast<std::size_t>(rows),
                      partition::even(group, static_cast<std::size_t>(cols))) {}

  /// Collective.
  column_blocks(std::size_t rows, partition columns) : rows_(rows), columns_(std::move(columns)) {
    columns_.group().require_same_everywhere(rows, "the number of rows");
    if (static_cast<std::ptrdiff_t>(rows) < 0)
      detail::fail<argument_error>("a matrix cannot have ", static_cast<std::ptrdiff_t>(rows), " rows");
    columns_.agree([&] {
      detail::require_memory(static_cast<double>(rows) * static_cast<double>(columns_.size()) * sizeof(T),
                             "a rank's part of a " + detail::shape_text(rows, cols()) + " matrix");
      values_.assign(rows * columns_.size(), T(0));
    });
  }

  /// Over all ranks.
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return columns_.global_size(); }
  [[nodiscard]] const partition& columns() const { return columns_; }

  /// This rank's columns, and the global index of the first.
  [[nodiscard]] dense_view<T> local() { return column_major(values_, rows_, columns_.size()); }
  [[nodiscard]] dense_view<const T> local() const { return column_major(values_, rows_, columns_.size()); }
  [[nodiscard]] std::size_t first() const { return columns_.first(); }

  /// Sets each of this rank's entries to `value_at(row, global column)`.
  template <std::invocable<std::size_t, std::size_t> ValueAt>
  void generate(ValueAt value_at) {
    const dense_view<T> mine = local();
    for (std::size_t j = 0, start = first(); j < mine.cols(); ++j) {
      for (std::size_t i = 0; i < rows_; ++i) mine(i, j) = value_at(i, start + j);
    }
  }

  /// Collective: the whole matrix in column-major order on `root`, and nothing elsewhere.
  [[nodiscard]] std::vector<T> gather(std::size_t root = 0) const {
    return detail::gather<T>(columns_, values_, root, rows_);
  }

  /// Collective: takes its entries from the whole column-major matrix that `root` passes.
  void scatter(std::span<const T> whole, std::size_t root = 0) {
    detail::scatter<T>(whole, root, columns_, values_, rows_);
  }

 private:
  std::size_t rows_;
  partition columns_;
  buffer<T> values_;
};

}  // namespace lacuna::inline LACUNA_ABI
