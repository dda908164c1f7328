// Coordinates.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <lacuna/sparse/column_groups.hpp>
#include <lacuna/sparse/format.hpp>
#include <lacuna/sparse/row_kernel.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A row, a column and a value for each entry, sorted. The row takes one byte, as it counts within a group
/// of 256, and an empty row takes none.
struct coo {
  template <storable Value>
  class storage {
    using groups = detail::column_groups;

   public:
    static constexpr bool is_general = true;

    storage(const compressed_rows<Value>& a, const matrix_options& options)
        : rows_(a.entries()), columns_(a, options.threads) {
      for (std::size_t i = 0; i < a.rows; i += groups::rows) starts_.push_back(a.offsets[i]);
      starts_.push_back(a.offsets[a.rows]);
      detail::for_each_row_share(a, options.threads, 1, [&](std::size_t, index_range share) {
        for (std::size_t i = share.first; i < share.last; ++i) {
          std::fill_n(rows_.data() + a.offsets[i], a.row(i).size(), within_group(i));
        }
      });
      fill(a, options);
    }

    void fill(const compressed_rows<Value>& a, const matrix_options& options) {
      detail::copy_into(values_, a.values, options.threads);
    }

    template <number T>
    void multiply(index_range rows, const product<T>& p) const {
      detail::for_each_piece(rows, groups::rows, [&](index_range group) {
        const std::size_t g = group.first / groups::rows;
        // Each entry notes where its row ends. Rows that have none then end where the one before does.
        std::array<local_index, groups::rows + 1> offsets{};
        local_index end = 0;
        for (const std::uint8_t row : rows_of(g)) offsets[row + 1U] = ++end;
        for (std::size_t i = 0; i < group.size(); ++i) offsets[i + 1] = std::max(offsets[i], offsets[i + 1]);
        columns_.with(g, [&](std::size_t base, const auto* columns) {
          detail::multiply_compressed(group, offsets.data(), columns, values_.data() + starts_[g],
                                      p.x() + base, p);
        });
      });
    }

    template <class Visit>
    void visit_row(std::size_t i, Visit&& visit) const {
      const std::size_t g = i / groups::rows;
      const std::span<const std::uint8_t> row_of = rows_of(g);
      auto k = static_cast<std::size_t>(std::ranges::lower_bound(row_of, within_group(i)) - row_of.begin());
      columns_.with(g, [&](std::size_t base, const auto* columns) {
        for (; k < row_of.size() && row_of[k] == within_group(i); ++k)
          visit(base + columns[k], values_[starts_[g] + k]);
      });
    }

    [[nodiscard]] static std::size_t granule() { return groups::rows; }
    [[nodiscard]] std::size_t bytes() const {
      return detail::bytes_of(starts_, rows_, values_) + columns_.bytes();
    }
    [[nodiscard]] std::string describe() const { return "coo: " + columns_.describe(); }

   private:
    static std::uint8_t within_group(std::size_t i) { return static_cast<std::uint8_t>(i % groups::rows); }

    [[nodiscard]] std::span<const std::uint8_t> rows_of(std::size_t g) const {
      return {rows_.data() + starts_[g], rows_.data() + starts_[g + 1]};
    }

    buffer<local_index> starts_;  // of each group's entries
    buffer<std::uint8_t> rows_;
    groups columns_;
    buffer<Value> values_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI
