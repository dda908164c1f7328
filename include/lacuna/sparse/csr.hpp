// Compressed sparse rows.
#pragma once

#include <lacuna/sparse/column_groups.hpp>
#include <lacuna/sparse/format.hpp>
#include <lacuna/sparse/row_kernel.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Compressed sparse rows. A product reads a value and 2 or 4 bytes per entry, and 4 bytes per row.
struct csr {
  template <storable Value>
  class storage {
    using groups = detail::column_groups;

   public:
    static constexpr bool is_general = true;

    storage(const compressed_rows<Value>& a, const matrix_options& options) : storage(options, a) {
      fill(a, options);
    }

    // NOLINTNEXTLINE(*-rvalue-reference-param-not-moved): it takes the values and leaves the pattern
    storage(compressed_rows<Value>&& a, const matrix_options& options) : storage(options, a) {
      values_ = std::move(a.values);
    }

    void fill(const compressed_rows<Value>& a, const matrix_options& options) {
      detail::copy_into(values_, a.values, options.threads);
    }

    template <number T>
    void multiply(index_range rows, const product<T>& p) const {
      detail::for_each_piece(rows, groups::rows, [&](index_range group) {
        columns_.with(group.first / groups::rows, [&](std::size_t base, const auto* columns) {
          detail::multiply_compressed(group, offsets_.data() + group.first, columns, values_.data(),
                                      p.x() + base, p);
        });
      });
    }

    template <number T, class Reader>
    void add_transposed(index_range rows, index_range /*cols*/, const product<T> p, Reader read) const {
      detail::for_each_piece(rows, groups::rows, [&](index_range group) {
        columns_.with(group.first / groups::rows, [&](std::size_t base, const auto* columns) {
          const Value* values = values_.data() + offsets_[group.first];
          for (std::size_t i = group.first; i < group.last; ++i) {
            const std::size_t length = offsets_[i + 1] - offsets_[i];
            p.prefetch(values, detail::matrix_lookahead / 2);
            detail::scatter_row(columns, values, length, p.scale(p.x()[i]), p.y() + base, read);
            columns += length;
            values += length;
          }
        });
      });
    }

    /// One row times x, for a sweep that takes the rows in order or `backwards`.
    template <number T>
    [[gnu::always_inline]] T multiply_row(std::size_t i, const T* x, bool backwards) const {
      const std::size_t first = offsets_[i];
      const std::size_t distance = backwards ? -detail::vector_lookahead : detail::vector_lookahead;
      T sum(0);
      columns_.with(
          i / groups::rows, [&](std::size_t base, const auto* columns) __attribute__((always_inline)) {
            columns += first - offsets_[i - i % groups::rows];
            detail::prefetch_ahead<2 * detail::cache_line>(values_.data() + first, 2 * distance);
            detail::prefetch_ahead(columns, distance);
            sum = detail::row_sum<false>(columns, values_.data() + first, offsets_[i + 1] - first, x + base);
          });
      return sum;
    }

    template <class Visit>
    [[gnu::always_inline]] void visit_row(std::size_t i, Visit&& visit) const {
      const std::size_t group_start = offsets_[i - i % groups::rows];
      columns_.with(
          i / groups::rows, [&](std::size_t base, const auto* columns) __attribute__((always_inline)) {
            for (std::size_t k = offsets_[i], end = offsets_[i + 1]; k < end; ++k)
              visit(base + columns[k - group_start], values_[k]);
          });
    }

    /// The pattern that it was built from, for `cols` columns. With `values()` it spares conversions a walk.
    [[nodiscard]] sparsity pattern(std::size_t cols, std::size_t threads) const {
      if (offsets_.empty()) return {.cols = cols};  // moved from
      sparsity a{.rows = offsets_.size() - 1, .cols = cols, .columns = buffer<local_index>(values_.size())};
      detail::copy_into(a.offsets, offsets_, threads);
      columns_.expand_into(a, threads);
      return a;
    }

    [[nodiscard]] bool has_pattern(const sparsity& a, std::size_t threads) const {
      return offsets_ == a.offsets && columns_.matches(a, threads);
    }
    [[nodiscard]] bool has_pattern(const storage& other) const {
      return offsets_ == other.offsets_ && columns_ == other.columns_;
    }

    [[nodiscard]] static std::size_t granule() { return groups::rows; }
    [[nodiscard]] std::size_t bytes() const { return detail::bytes_of(offsets_, values_) + columns_.bytes(); }
    [[nodiscard]] std::string describe() const { return "csr: " + columns_.describe(); }

    /// Where each row starts in `values()`, and where the last ends.
    [[nodiscard]] std::span<const local_index> row_offsets() const { return offsets_; }
    [[nodiscard]] std::span<const Value> values() const { return values_; }
    [[nodiscard]] std::span<Value> values_in_place() { return values_; }

   private:
    storage(const matrix_options& options, const sparsity& a) : columns_(a, options.threads) {
      detail::copy_into(offsets_, a.offsets, options.threads);
    }

    buffer<local_index> offsets_;
    groups columns_;
    buffer<Value> values_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI
