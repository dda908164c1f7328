// The product kernel of everything that keeps a row's columns and values side by side.
#pragma once

#include <concepts>
#include <span>

#include <lacuna/core/product.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The sum of `values[k] * x[columns[k]]` for k below `length`. `FromMemory` adds prefetches, which would
/// cost a matrix in cache a third of its speed.
template <bool FromMemory, number T, std::integral Index, storable Value>
[[gnu::always_inline]] inline T row_sum(const Index* columns, const Value* values, std::size_t length,
                                        const T* x) {
  using four = pack<T, 4>;
  const auto term = [&](std::size_t k) __attribute__((always_inline)) {
    return times(pack<T, 1>::load(values + k).value, x[columns[k]]);
  };
  if (FromMemory && length != 0) {
    prefetch_ahead(values, matrix_lookahead / 2);
    prefetch_ahead(columns, vector_lookahead);
    // The last column is the likeliest to be the first that reads its part of x.
    prefetch_ahead(x + columns[length - 1], 2 * vector_lookahead);
  }
  T sum(0);
  std::size_t k = 0;
  if (length >= 8) {
    four sums = four::load(values) * four::gather(x, columns);
    for (k = 4; k + 4 <= length; k += 4) {
      if (FromMemory) prefetch_ahead(values + k, matrix_lookahead / 2);
      sums = sums + four::load(values + k) * four::gather(x, columns + k);
    }
    sum = sums.sum();
  } else if (length >= 4) {
    sum = term(0) + term(1) + term(2) + term(3);
    k = 4;
  }
  if ((length & 2U) != 0) sum = sum + term(k) + term(k + 1);
  if ((length & 1U) != 0) sum += term(length - 1);
  return sum;
}

/// `y[columns[k]] += read(values[k]) * weight` for k below `length`. `read` is a `value_reader`.
template <number T, std::integral Index, storable Value, class Reader>
[[gnu::always_inline]] inline void scatter_row(const Index* columns, const Value* values, std::size_t length,
                                               const T weight, T* y, Reader read) {
  const auto add = [&](std::size_t k) __attribute__((always_inline)) {
    y[columns[k]] += times(read(values[k]), weight);
  };
  std::size_t k = 0;
  for (; k + 4 <= length; k += 4) add(k), add(k + 1), add(k + 2), add(k + 3);
  if ((length & 2U) != 0) add(k), add(k + 1);
  if ((length & 1U) != 0) add(length - 1);
}

template <bool FromMemory, number T, std::integral Offset, std::integral Index, storable Value>
[[gnu::noinline]] void sum_rows(std::span<const Offset> offsets, const Index* columns, const Value* values,
                                const T* x, T* sums) {
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    const auto length = static_cast<std::size_t>(offsets[i + 1] - offsets[i]);
    if (FromMemory && i % 8 == 0) prefetch_ahead(sums + i, vector_lookahead);
    sums[i] = row_sum<FromMemory>(columns, values, length, x);
    columns += length;
    values += length;
  }
}

/// Finishes `rows` of a product. `offsets` and `columns` start at the first of these rows, and the columns
/// count from `x`.
template <number T, std::integral Offset, std::integral Index, storable Value>
void multiply_compressed(index_range rows, const Offset* offsets, const Index* columns, const Value* values,
                         const T* x, const product<T>& p) {
  const auto kernel =
      p.is_from_memory() ? sum_rows<true, T, Offset, Index, Value> : sum_rows<false, T, Offset, Index, Value>;
  for_each_piece(rows, p.batch, [&](index_range some) {
    const std::span<const Offset> bounds(offsets + (some.first - rows.first), some.size() + 1);
    p.set_batch(some, [&](T* sums) {
      kernel(bounds, columns + (bounds[0] - offsets[0]), values + bounds[0], x, sums);
    });
  });
}

}  // namespace lacuna::inline LACUNA_ABI::detail
