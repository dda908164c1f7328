// The product kernel of everything that keeps dense square blocks in compressed rows.
#pragma once

#include <array>
#include <concepts>
#include <utility>

#include <lacuna/core/product.hpp>
#include <lacuna/dense/dense_view.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Finishes the rows of the block rows `rows`. Blocks are `B` x `B`, each stored in `Order`.
template <std::size_t B, order Order, number T, std::integral Offset, std::integral Index, storable Value>
void multiply_blocks(index_range rows, const Offset* offsets, const Index* columns, const Value* values,
                     const product<T> p) {
  using line = pack<T, B>;
  [&]<std::size_t... Line>(std::index_sequence<Line...>) {
    for (std::size_t i = rows.first; i < rows.last; ++i) {
      // One sum for each column or row of the block, so that no addition waits for the one before.
      std::array<line, B> sums{};
      if (offsets[i] != offsets[i + 1]) {
        prefetch_ahead(p.x() + static_cast<std::size_t>(columns[offsets[i + 1] - 1]) * B, vector_lookahead);
      }
      prefetch_ahead(p.y() + i * B, vector_lookahead);
      prefetch_ahead(columns + offsets[i], vector_lookahead);
      for (auto k = static_cast<std::size_t>(offsets[i]); k < static_cast<std::size_t>(offsets[i + 1]); ++k) {
        const Value* const block = values + k * B * B;
        const T* const x = p.x() + static_cast<std::size_t>(columns[k]) * B;
        prefetch_ahead<B * B * sizeof(Value)>(block);
        if constexpr (Order == order::column_major) {
          ((sums[Line] = sums[Line] + x[Line] * line::load(block + Line * B)), ...);
        } else {
          ((sums[Line] = sums[Line] + line::load(block + Line * B) * line::load(x)), ...);
        }
      }
      if constexpr (Order == order::column_major) {
        p.set(i * B, (sums[Line] + ...));
      } else {
        (p.set(i * B + Line, sums[Line].sum()), ...);
      }
    }
  }(std::make_index_sequence<B>{});
}

}  // namespace lacuna::inline LACUNA_ABI::detail
