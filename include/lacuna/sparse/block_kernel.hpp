// The product kernel of everything that keeps dense square blocks in compressed rows.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <utility>

#include <lacuna/core/product.hpp>
#include <lacuna/dense/dense_view.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A kernel may read a column of 3, 5, 6 or 7 as one whole register if this many values follow the last
/// block.
inline constexpr std::size_t block_slack = 3;

/// Finishes the rows of the block rows `rows`. Blocks are `B` x `B`, each stored in `Order`.
template <std::size_t B, order Order, bool HasSlack = false, number T, std::integral Offset,
          std::integral Index, storable Value>
void multiply_blocks(index_range rows, const Offset* offsets, const Index* columns, const Value* values,
                     const product<T> p) {
  constexpr std::size_t whole = std::bit_ceil(B);
  constexpr bool widened = HasSlack && whole <= std::min(B + block_slack, register_lanes<T>);
  using line = pack<T, widened ? whole : B>;
  static_assert(!widened || Order == order::column_major);
  [&]<std::size_t... Line>(std::index_sequence<Line...>) __attribute__((always_inline)) {
    for (std::size_t i = rows.first; i < rows.last; ++i) {
      const index_range blocks{static_cast<std::size_t>(offsets[i]),
                               static_cast<std::size_t>(offsets[i + 1])};
      if (p.is_from_memory() && !blocks.empty()) {
        prefetch_ahead(p.x() + static_cast<std::size_t>(columns[blocks.last - 1]) * B, vector_lookahead);
        prefetch_ahead(p.y() + i * B, vector_lookahead);
        prefetch_ahead(columns + blocks.first, vector_lookahead);
      }
      // One sum for each column or row of the block, so that no addition waits for the one before.
      std::array<line, B> sums{};
      for (std::size_t k = blocks.first; k < blocks.last; ++k) {
        const Value* const block = values + k * B * B;
        const T* const x = p.x() + static_cast<std::size_t>(columns[k]) * B;
        prefetch_ahead<B * B * sizeof(Value)>(block, p.is_from_memory() ? matrix_lookahead : 1024);
        if constexpr (Order == order::column_major) {
          ((sums[Line] = sums[Line] + x[Line] * line::load(block + Line * B)), ...);
        } else {
          ((sums[Line] = sums[Line] + line::load(block + Line * B) * line::load(x)), ...);
        }
      }
      if constexpr (Order == order::column_major) {
        std::array<T, whole> total;
        (sums[Line] + ...).store(total.data());
        p.set(i * B, pack<T, B>::load(total.data()));
      } else {
        (p.set(i * B + Line, sums[Line].sum()), ...);
      }
    }
  }
  (std::make_index_sequence<B>{});
}

/// Adds the share of the block rows `rows` to a product with the transpose. Blocks are stored by columns.
template <std::size_t B, number T, storable Value, class Reader>
void add_transposed_blocks(index_range rows, const local_index* offsets, const local_index* columns,
                           const Value* values, const product<T> p, Reader read) {
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    const pack<T, B> weights = p.alpha() * pack<T, B>::load(p.x() + i * B);
    for (std::size_t k = offsets[i], end = offsets[i + 1]; k < end; ++k) {
      const Value* const block = values + k * B * B;
      T* const y = p.y() + columns[k] * B;
      p.template prefetch<B * B * sizeof(Value)>(block);
#pragma GCC unroll 8
      for (std::size_t c = 0; c < B; ++c) y[c] += (read.template lanes<B>(block + c * B) * weights).sum();
    }
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
