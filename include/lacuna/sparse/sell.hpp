// Sliced ELLPACK, SELL-8-256 (Kreutzer and others, 2014).
#pragma once

#include <array>
#include <cstdint>

#include <lacuna/sparse/format.hpp>
#include <lacuna/sparse/run_pool.hpp>
#include <lacuna/sparse/slice_layout.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Slices of 8 rows, padded to equal length and interleaved, so that each row has a SIMD lane and no loop
/// ends at an unpredictable place. Rows are sorted by length within windows of 256, and very long rows
/// are kept apart. A product reads a value and 2 or 4 bytes per slot.
struct sell {
  template <storable Value>
  class storage {
    using layout = detail::slice_layout;
    static constexpr std::size_t height = layout::height;
    static constexpr std::size_t window = layout::window;
    static_assert(height == detail::run_pool<Value>::unit);

   public:
    storage(const compressed_rows<Value>& a, const matrix_options& options) : storage(a, options, {}) {}

    void fill(const compressed_rows<Value>& a, const matrix_options& options) {
      const auto write = [&, zero = Value(0)](std::size_t slice, Value* to) {
        layout_.write_slice(a, slice, to, zero, [&](std::size_t k) { return a.values[k]; });
      };
      const typename detail::run_pool<Value>::source slices{layout_.starts, write};
      values_.fill(slices, options.share_repeats && values_.repeats(slices), options.threads);
      strays_.fill(a);
    }

    template <number T>
    void multiply(index_range rows, const product<T>& p) const {
      std::array<T, window> sums;
      detail::for_each_piece(rows, window, [&](index_range some) {
        bool finite = false;
        layout_.columns.with(some.first / window, [&](std::size_t base, const auto* columns) {
          finite = p.is_from_memory() ? sum_window<true>(some, columns, p.x() + base, sums.data())
                                      : sum_window<false>(some, columns, p.x() + base, sums.data());
        });
        if (finite) {
          finish_window(some, sums.data(), p);
          strays_.add_to(some, p);
          return;
        }
        for (std::size_t i = some.first; i < some.last; ++i) p.set(i, detail::exact_row_sum(*this, i, p.x()));
      });
    }

    template <number T, class Reader>
    void add_transposed(index_range rows, index_range /*cols*/, const product<T> p, Reader read) const {
      for (std::size_t place = rows.first; place < rows.last; place += height) {
        const std::size_t slice = place / height;
        const std::size_t top = place - place % window;
        const auto weights =
            place + height <= rows.last
                ? p.alpha() * pack<T, height>::gather(p.x() + top, layout_.row_at.data() + place)
                : pack<T, height>{};
        const bool may_pad = place + height <= rows.last && detail::is_finite(weights.sum());
        layout_.columns.with(place / window, [&](std::size_t base, const auto* columns) {
          T* const y = p.y() + base;
          const Value* const values = values_[slice];
          columns += layout_.first_slot(slice);
          for (std::size_t k = 0, end = may_pad ? layout_.width(slice) * height : 0; k < end; k += height) {
            std::array<T, height> terms;
            p.template prefetch<height * sizeof(Value)>(values + k);
            (read.template lanes<height>(values + k) * weights).store(terms.data());
#pragma GCC unroll 8
            for (std::size_t lane = 0; lane < height; ++lane) y[columns[k + lane]] += terms[lane];
          }
          for (std::size_t lane = 0; !may_pad && lane < height; ++lane) {
            const std::size_t i = top + layout_.row_at[place + lane];
            for (std::size_t k = lane; k < layout_.lengths[i] * height; k += height)
              y[columns[k]] += detail::times(read(values[k]), p.scale(p.x()[i]));
          }
        });
      }
      strays_.add_transposed(rows, p, read);
    }

    template <class Visit>
    void visit_row(std::size_t i, Visit&& visit) const {
      const std::size_t place = i - i % window + layout_.place_of[i];
      const std::size_t length = layout_.lengths[i];
      if (length == 0) return strays_.visit_row(i, visit);
      const Value* const values = values_[place / height] + place % height;
      layout_.columns.with(i / window, [&](std::size_t base, const auto* columns) {
        columns += layout_.first_slot(place / height) + place % height;
        for (std::size_t k = 0; k < length; ++k) visit(base + columns[k * height], values[k * height]);
      });
    }

    [[nodiscard]] static std::size_t granule() { return window; }
    [[nodiscard]] std::size_t bytes() const { return layout_.bytes() + values_.bytes() + strays_.bytes(); }
    [[nodiscard]] std::string describe() const {
      return "sell: " + layout_.columns.describe() + values_.describe() + strays_.describe();
    }

   private:
    storage(const compressed_rows<Value>& a, const matrix_options& options, detail::stray_positions found)
        : layout_(a, options.threads, found), strays_(a, found) {
      fill(a, options);
    }

    // Returns whether all the sums are finite. Sorting puts the rows that pad the last window at its end.
    template <bool FromMemory, number T, class Index>
    bool sum_window(index_range rows, const Index* columns, const T* x, T* sums) const {
      using slots = pack<T, height>;
      slots all{};
      const T* const front = x + layout_.columns.width(rows.first / window);
      for (std::size_t place = 0, s = rows.first / height; place < rows.size(); place += height, ++s) {
        if (FromMemory)
          detail::prefetch_ahead<height * sizeof(T)>(front, place * sizeof(T) + detail::vector_lookahead);
        const Value* values = values_[s];
        slots sum{};
        for (const Index* const end = columns + layout_.width(s) * height; columns != end;
             columns += height) {
          if (FromMemory) {
            detail::prefetch_ahead<height * sizeof(Value)>(values);
            detail::prefetch_ahead(columns, detail::matrix_lookahead / 2);
          }
          sum = sum + slots::load(values) * slots::gather(x, columns);
          values += height;
        }
        sum.store(sums + place);
        all = all + sum;
      }
      return detail::is_finite(all.sum());
    }

    template <number T>
    void finish_window(index_range rows, const T* sums, const product<T> p) const {
      const std::uint8_t* const place_of = layout_.place_of.data();
      const bool reordered = layout_.reordered[rows.first / window] != 0;
      detail::for_each_lanes<T>(rows, [=]<std::size_t N>(detail::lanes<N> i) {
        p.prefetch(p.y() + i.first, detail::vector_lookahead);
        p.set(i.first, reordered ? pack<T, N>::gather(sums, place_of + i.first)
                                 : pack<T, N>::load(sums + i.first % window));
      });
    }

    layout layout_;
    detail::run_pool<Value> values_;
    detail::strays<Value> strays_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI
