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
  prefetch_ahead(values, matrix_lookahead / 2);
  prefetch_ahead(columns, vector_lookahead);
  if (length < width) {
    T sum(0);
    for (std::size_t k = 0; k < length; ++k) sum += times(pack<T, 1>::load(values + k).value, x[columns[k]]);
    return sum;
  }
  // The last column is the likeliest to be the first that reads its part of x.
  prefetch_ahead(x + columns[length - 1], 2 * vector_lookahead);
  const auto terms = [&](std::size_t k) __attribute__((always_inline)) {
    return part::load(values + k) * part::gather(x, columns + k);
  };
  // The first pack overlaps the second, so that no remainder needs a loop, and a mispredicted exit, of its
  // own.
  const std::size_t odd = (length - 1) % width + 1;
  part sums = terms(0).first(odd);
  for (std::size_t k = odd; k < length; k += width) {
    prefetch_ahead(values + k, matrix_lookahead / 2);
    sums = sums + terms(k);
  }
  return sums.sum();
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
