// Compressed sparse columns.
#pragma once

#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/rearrange.hpp>
#include <lacuna/sparse/stored.hpp>

namespace lacuna::inline LACUNA_ABI {

namespace detail {

/// A matrix that is kept as the rows of its transpose, in `Rows`.
template <row_storage Rows>
class by_columns {
 public:
  static constexpr bool is_general = true;

  by_columns(std::size_t cols, stored<Rows> columns) : cols_(cols), columns_(std::move(columns)) {}

  template <class Visit>
  void visit_block(index_range rows, index_range cols, const Visit& visit) const {
    columns_.visit_block(intersection(cols, {0, cols_}), rows,
                         [visit](std::size_t j, std::size_t i, const auto& value) { visit(i, j, value); });
  }

  /// Finishes the elements `cols` of a product with the transpose.
  template <number T>
  void multiply_transposed(index_range cols, const product<T>& p) const {
    columns_.multiply(cols, p);
  }

  [[nodiscard]] static std::size_t granule() { return Rows::granule(); }
  [[nodiscard]] std::size_t bytes() const { return columns_.bytes(); }
  [[nodiscard]] static std::string describe() { return "csc"; }

 protected:
  std::size_t cols_;
  stored<Rows> columns_;
};

}  // namespace detail

/// Compressed sparse columns: `csr` of the transpose. A product adds each column to y, and each thread
/// takes the columns that reach its own rows. Products with the transpose run at the speed of `csr`.
struct csc {
  template <storable Value>
  struct storage : detail::by_columns<csr::storage<Value>> {
    storage(const compressed_rows<Value>& a, const matrix_options& options)
        : detail::by_columns<csr::storage<Value>>(a.cols, {detail::transpose_rows(a), options}) {}

    void fill(const compressed_rows<Value>& a, const matrix_options& options) {
      this->columns_.fill(detail::transpose_rows(a), options);
    }

    /// Where each column starts, and where the last ends.
    [[nodiscard]] std::span<const local_index> column_offsets() const {
      return this->columns_.get().row_offsets();
    }
  };
};

}  // namespace lacuna::inline LACUNA_ABI
