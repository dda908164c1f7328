// The product kernel of everything that keeps a row's columns and values side by side.
#pragma once

#include <concepts>

#include <lacuna/core/product.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The sum of `values[k] * x[columns[k]]` for k below `length`.
template <number T, std::integral Index, storable Value>
[[gnu::always_inline]] inline T row_sum(const Index* columns, const Value* values, std::size_t length,
                                        const T* x) {
  constexpr std::size_t width = std::min<std::size_t>(4, 2 * register_lanes<T>);
  using part = pack<T, width>;
  prefetch_ahead(values, 2048);
  prefetch_ahead(columns, 1024);
  T sum(0);
  std::size_t k = 0;
  if (length >= 2 * width) {
    part sums{};
    for (; k + width <= length; k += width) {
      prefetch_ahead(values + k, 2048);
      sums = sums + part::load(values + k) * part::gather(x, columns + k);
    }
    sum = sums.sum();
  }
  for (; k < length; ++k) sum += times(pack<T, 1>::load(values + k).value, x[columns[k]]);
  return sum;
}

/// Finishes `rows` of a product. `columns` starts at the first of these rows, and counts from `x`.
template <number T, std::integral Offset, std::integral Index, storable Value>
void multiply_compressed(index_range rows, const Offset* offsets, const Index* columns, const Value* values,
                         const T* x, const product<T> p) {
  values += offsets[rows.first];
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    const auto length = static_cast<std::size_t>(offsets[i + 1] - offsets[i]);
    p.set(i, row_sum(columns, values, length, x));
    columns += length;
    values += length;
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
