// A dense matrix whose columns are split among ranks.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <lacuna/core/vector_maker.hpp>
#include <lacuna/dense/dense_matrix.hpp>
#include <lacuna/mpi/distributed_vector.hpp>
#include <lacuna/mpi/partial_vectors.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Rank k holds block column k, in column-major order and in the storage type of `Precision`. It starts as
/// zeros. It is a `linear_operator` on distributed vectors, so `multiply` and the solvers take it.
template <precision Precision = double>
class column_blocks
    : public vector_maker<column_blocks<Precision>, distributed_vector<compute_t<Precision>>> {
  using T = compute_t<Precision>;

 public:
  using element_type = storage_t<Precision>;
  using value_type = T;

  /// Collective. The columns are split evenly, and ranks beyond their number hold none.
  column_blocks(const mpi::communicator& group, std::integral auto rows, std::integral auto cols)
      : column_blocks(static_cast<std::size_t>(rows),
                      partition::even(group, static_cast<std::size_t>(cols))) {}

  /// Collective. Products use the threads of `columns`.
  column_blocks(std::size_t rows, partition columns)
      : columns_(std::move(columns)), rows_(split_rows(rows, columns_)) {
    columns_.agree([&] {
      local_ = {rows, columns_.size(), {.threads = columns_.threads()}};
      partial_ = std::make_shared<detail::partial_vectors<T>>(rows_);
    });
  }

  /// Over all ranks.
  [[nodiscard]] std::size_t rows() const { return rows_.global_size(); }
  [[nodiscard]] std::size_t cols() const { return columns_.global_size(); }
  [[nodiscard]] const partition& columns() const { return columns_; }

  /// This rank's columns, and the global index of the first.
  [[nodiscard]] dense_view<Precision> local() { return local_; }
  [[nodiscard]] dense_view<const Precision> local() const { return local_; }
  [[nodiscard]] std::size_t first() const { return columns_.first(); }

  /// Collective: sets each of this rank's entries to `value_at(row, global column)`.
  template <std::invocable<std::size_t, std::size_t> ValueAt>
  void generate(ValueAt value_at) {
    double largest = 0;
    columns_.agree([&] {
      detail::within_block(0, first(), [&] {
        largest = detail::fill_dense(
            detail::bare_view(local_),
            [&, start = first()](std::size_t i, std::size_t j) -> T { return value_at(i, start + j); });
      });
    });
    if constexpr (std::same_as<element_type, half>) columns_.max(std::span(&largest, 1));
    detail::require_half_range(largest);
  }

  /// Collective: the whole matrix in column-major order on `root`, and nothing elsewhere.
  [[nodiscard]] std::vector<T> gather(std::size_t root = 0) const {
    auto stored = detail::gather<element_type>(columns_, local().footprint(), root, rows());
    if constexpr (std::same_as<element_type, T>) {
      return stored;
    } else {
      std::vector<T> whole;
      columns_.agree([&] {
        whole.resize(stored.size());
        std::ranges::transform(stored, whole.begin(), detail::convert<T, element_type>);
      });
      return whole;
    }
  }

  /// Collective: takes its entries from the whole matrix that `root` passes, in any order and precision.
  /// The other ranks' `whole` is not looked at.
  template <dense_operand A>
  void scatter(const A& whole, std::size_t root = 0) {
    scatter_from(root, [&] { return detail::read_only(whole); });
  }

  /// The same from column-major values.
  void scatter(std::span<const T> whole, std::size_t root = 0) {
    scatter_from(root, [&] { return column_major(whole, rows(), cols()); });
  }

  /// x is split as the columns are, and so is y if the matrix is square. Otherwise y is split evenly.
  [[nodiscard]] const partition& domain_space() const { return columns_; }
  [[nodiscard]] const partition& range_space() const { return rows_; }

  /// The product with a vector, unchecked; `multiply` is the checked form. Each rank multiplies its columns
  /// by its part of x, and sends each other rank that one's rows of the result.
  void apply(const product<T>& p, chunk_hook done = {}) const {
    const detail::computing timer(columns_.group().counters());
    local_.apply({p.x(), partial_->whole()});
    partial_->sum_into(p);
    if (done) done(0, {0, rows_.size()});
  }

  /// The product with the transpose, whose block rows the ranks hold: each needs all of x.
  void apply_transposed(const product<T>& p, bool conjugated) const {
    const detail::computing timer(columns_.group().counters());
    local_.apply_transposed(p.with_x(partial_->collect(p.x())), conjugated);
  }

  /// For the ring product: keeps its buffers alive while this matrix is.
  void keep(std::shared_ptr<const void> ring_room) { ring_room_ = std::move(ring_room); }

 private:
  static partition split_rows(std::size_t rows, const partition& columns) {
    columns.require_agreed("columns");
    columns.group().require_same_everywhere(rows, "the number of rows");
    if (static_cast<std::ptrdiff_t>(rows) < 0)
      detail::fail<argument_error>("a matrix cannot have ", static_cast<std::ptrdiff_t>(rows), " rows");
    if (rows == columns.global_size()) return columns;
    return partition::even(columns.group(), rows).with_threads(columns.threads());
  }

  template <class View>
  void scatter_from(std::size_t root, const View& view_on_root) {
    dense_matrix<Precision> converted;
    std::span<const element_type> values;
    columns_.agree([&] {
      if (columns_.group().rank() != root) return;
      const auto whole = view_on_root();
      if (whole.rows() != rows() || whole.cols() != cols()) {
        detail::fail<argument_error>("cannot scatter a ", detail::shape_text(whole.rows(), whole.cols()),
                                     " matrix over a ", detail::shape_text(rows(), cols()), " one");
      }
      if constexpr (std::same_as<decltype(whole.data()), const element_type*>) {
        values = whole.footprint();
        if (whole.layout() == order::column_major && values.size() == rows() * cols()) return;
      }
      converted = dense_matrix<Precision>(whole);
      values = converted.view().footprint();
    });
    detail::scatter<element_type>(values, root, columns_, local().footprint(), rows());
  }

  partition columns_;
  partition rows_;
  dense_matrix<Precision> local_;
  // Products are collective, so they come one at a time, and copies can share this.
  std::shared_ptr<detail::partial_vectors<T>> partial_;
  std::shared_ptr<const void> ring_room_;
};

}  // namespace lacuna::inline LACUNA_ABI
