// Storage by diagonals.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include <lacuna/sparse/diagonal_values.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The fuller diagonals of a matrix, dense, and its other entries apart as strays. A product reads one value
/// per slot and no index, and x in whole registers. It suits stencils on regular grids.
struct diag {
  template <storable Value>
  class storage {
    static constexpr std::size_t strip = detail::diagonal_layout::strip;

   public:
    storage(const compressed_rows<Value>& a, const matrix_options& options) : storage(a, options, false) {}

    /// With `may_mirror`, a lower diagonal that equals an upper one shares its values for as long as it does.
    storage(const compressed_rows<Value>& a, const matrix_options& options, bool may_mirror)
        : cols_(a.cols), may_mirror_(may_mirror) {
      detail::diagonal_census census(a);
      detail::require_fill("diag", census.slots(a.rows), a.entries(), options);
      detail::stray_positions found;
      layout_ = {a, std::move(census.offsets), options.threads, found};
      strays_ = {a, found};
      fill(a, options);
    }

    void fill(const compressed_rows<Value>& a, const matrix_options& options) {
      values_.fill(layout_, a, options, may_mirror_);
      strays_.fill(a);
    }

    template <number T>
    void multiply(index_range rows, const product<T>& p) const {
      // A y this long leaves the cache before anything can read it.
      const bool past_cache = p.overwrites() && rows.size() * sizeof(T) >= (std::size_t{2} << 20U) &&
                              bytes() + 2 * cols_ * sizeof(T) >= (std::size_t{32} << 20U);
      if (offsets().empty()) {
        p.clear(rows);
      } else {
        multiply_diagonals(rows, p, past_cache);
      }
      strays_.add_to(rows, p);
    }

    template <number T, class Reader>
    void add_transposed(index_range rows, index_range cols, const product<T> p, Reader read) const {
      // A diagonal goes through several strips, since the next would wait to reload what it has just stored.
      detail::for_each_piece(rows, 4 * strip, [&](index_range tile) {
        const bool may_pad = detail::is_finite(detail::dot_over(tile, p.x(), p.x()) * p.alpha());
        for (std::size_t d = 0; d < offsets().size(); ++d) {
          for (std::size_t i = tile.first; i < tile.last; i += strip)
            add_strip(i, d, may_pad && i + strip <= tile.last ? cols : index_range{}, p, read);
        }
      });
      strays_.add_transposed(rows, p, read);
    }

    template <class Visit>
    void visit_row(std::size_t i, Visit&& visit) const {
      on_diagonals{this}.visit_row(i, visit);
      strays_.visit_row(i, visit);
    }

    [[nodiscard]] static std::size_t granule() { return strip; }
    [[nodiscard]] std::size_t bytes() const { return layout_.bytes() + values_.bytes() + strays_.bytes(); }
    [[nodiscard]] std::string describe() const {
      return detail::text("diag: ", offsets().size(), " diagonals", values_.describe(), strays_.describe());
    }

    /// Column minus row of each kept diagonal, ascending.
    [[nodiscard]] std::span<const std::ptrdiff_t> offsets() const { return layout_.offsets; }

   private:
    struct on_diagonals {
      const storage* self;

      template <class Visit>
      void visit_row(std::size_t i, Visit&& visit) const {
        const auto& all = self->values_;
        const std::uint32_t* present = self->layout_.present.data() + i / strip * all.diagonals().size();
        const Value* const values = all.strip(i / strip);
        const auto lane = static_cast<std::ptrdiff_t>(i % strip);
        for (const auto& d : all.diagonals()) {
          if ((*present++ >> (i % strip) & 1U) != 0)
            visit(i + d.offset, detail::conjugate_if(all.conjugates(d), values[d.place + lane]));
        }
      }
    };

    // Diagonal `which` of the strip at row `i`. Its padding may add zeros to the elements `harmless` of y.
    template <number T, class Reader>
    [[gnu::always_inline]] void add_strip(std::size_t i, std::size_t which, index_range harmless,
                                          const product<T>& p, Reader read) const {
      using slots = pack<T, strip>;
      const auto& d = values_.diagonals()[which];
      const Value* const values = values_.strip(i / strip) + d.place;
      const std::size_t j = i + d.offset;
      if (harmless.contains(j) && j + strip <= harmless.last) [[likely]] {
        slots terms = read.template lanes<strip>(values);
        slots weights = p.alpha() * slots::load(p.x() + i);
        return (slots::load(p.y() + j) + (values_.conjugates(d) ? terms.conjugate() : terms) * weights)
            .store(p.y() + j);
      }
      for (std::uint32_t left = layout_.present[i / strip * offsets().size() + which]; left != 0;
           left &= left - 1) {
        const auto k = static_cast<std::size_t>(std::countr_zero(left));
        p.add(j + k,
              detail::times(detail::conjugate_if(values_.conjugates(d), read(values[k])), p.x()[i + k]));
      }
    }

    template <number T>
    void multiply_diagonals(index_range rows, const product<T> p, bool past_cache) const {
      constexpr std::size_t height = std::min(strip, 8 * register_lanes<T>);
      const detail::stream_writer y(p.y(), past_cache);
      const std::size_t lookahead = p.is_from_memory() ? values_.lookahead() : 0;
      // The rightmost diagonal is the first to touch each part of x.
      const std::size_t front =
          static_cast<std::size_t>(offsets().back()) * sizeof(T) + 2 * detail::vector_lookahead;
      for (std::size_t i = rows.first; i < rows.last; i += height) {
        p.template prefetch<height * sizeof(T)>(p.x(), front + i * sizeof(T));
        // Not const, or g++ keeps the sums in memory.
        pack<T, height> sums = sum_rows<T, height>(i, p.x(), lookahead);
        if (i + height <= rows.last && detail::is_finite(sums.sum())) [[likely]] {
          if (!past_cache) p.template prefetch<height * sizeof(T)>(p.y() + i, detail::vector_lookahead);
          y.write(i, p.finished(i, sums));
          continue;
        }
        std::array<T, height> each;
        sums.store(each.data());
        for (std::size_t k = 0; k < std::min(height, rows.last - i); ++k) {
          p.set(i + k, detail::is_finite(each[k]) ? each[k]
                                                  : detail::exact_row_sum(on_diagonals{this}, i + k, p.x()));
        }
      }
    }

    template <number T, std::size_t Height>
    [[gnu::always_inline]] pack<T, Height> sum_rows(std::size_t i, const T* x, std::size_t lookahead) const {
      using slots = pack<T, Height>;
      const Value* const values = values_.strip(i / strip) + i % strip;
      const std::size_t inside = cols_ < Height ? 0 : cols_ - Height + 1;
      slots sums{};
      for (const auto& d : values_.diagonals()) {
        const std::size_t j = i + d.offset;
        const T* from = x;
        std::array<T, Height> edge;
        if (j < inside) [[likely]] {
          from += j;
        } else if (j + Height - 1 < cols_ + Height - 1) {
          for (std::size_t k = 0; k < Height; ++k) edge[k] = j + k < cols_ ? x[j + k] : T(0);
          from = edge.data();
        } else {
          continue;
        }
        if (lookahead != 0) detail::prefetch_ahead<Height * sizeof(Value)>(values + d.place, lookahead);
        const slots entries = slots::load(values + d.place);
        sums = sums + (values_.conjugates(d) ? entries.conjugate() : entries) * slots::load(from);
      }
      return sums;
    }

    std::size_t cols_;
    bool may_mirror_;
    detail::diagonal_layout layout_;
    detail::diagonal_values<Value> values_;
    detail::strays<Value> strays_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI
