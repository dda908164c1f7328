// The dense matrix-vector product. It reads each entry once, widening it in the register, so the memory
// sets its speed. A row's sum does not depend on how the rows are shared out.
#pragma once

#include <array>

#include <lacuna/core/product.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Lines of `Stored` entries, `stride` apart, that are the rows or the columns of a matrix.
template <number T, storable Stored>
class dense_lines {
 public:
  dense_lines(const Stored* data, std::size_t stride, bool conjugated)
      : data_(data), stride_(stride), conjugated_(conjugated) {}

  /// The lines are rows: each is an inner product with x.
  void multiply_rows(index_range rows, std::size_t cols, const product<T> p) const {
    const std::size_t gap = divide_up(rows.size(), together);
    const std::size_t ahead = lookahead(cols);
    for (std::size_t i = rows.first; i < rows.first + gap; ++i) {
      // Past the end, the first row stands in.
      std::array<const Stored*, together> row;
#pragma GCC unroll 8
      for (std::size_t r = 0; r < together; ++r)
        row[r] = data_ + (i + r * gap < rows.last ? i + r * gap : i) * stride_;
      std::size_t j = 0;
      const auto sums = [&]<std::size_t N>(std::array<pack<T, N>, together> sum) {
        for (; j + N <= cols; j += N) {
          const auto x = pack<T, N>::load(p.x() + j);
#pragma GCC unroll 8
          for (std::size_t r = 0; r < together; ++r) sum[r] = sum[r] + load<N>(row[r] + j, ahead) * x;
        }
        return sum;
      };
      const auto most = sums(std::array<pack<T, width>, together>{});
      const auto rest = sums(std::array<pack<T, 1>, together>{});
#pragma GCC unroll 8
      for (std::size_t r = 0; r < together; ++r) {
        if (i + r * gap < rows.last) p.set(i + r * gap, most[r].sum() + rest[r].sum());
      }
    }
  }

  /// The lines are columns: their multiples add up in a stretch of sums that stays in the nearest cache.
  void multiply_columns(index_range rows, std::size_t cols, const product<T>& p) const {
    alignas(cache_line) std::array<T, 1 + 32'767 / sizeof(T)> sums;
    for_each_piece(rows, sums.size(), [&](index_range some) {
      std::fill_n(sums.begin(), some.size(), T(0));
      const std::size_t gap = cols / together;
      for (std::size_t j = 0; j < gap; ++j) add_columns<together>(some, j, gap, p.x(), sums.data());
      for (std::size_t j = together * gap; j < cols; ++j) add_columns<1>(some, j, 0, p.x(), sums.data());
      for_each_lanes<T>(some, [p, from = sums.data(), some]<std::size_t N>(lanes<N> i) {
        p.set(i.first, pack<T, N>::load(from + (i.first - some.first)));
      });
    });
  }

 private:
  // Lines that are read at once. They lie far apart, so that each is part of one long stream, which the
  // hardware's prefetcher follows.
  static constexpr std::size_t together = 4;
  static constexpr std::size_t width = register_lanes<T> == 1 ? 1 : cache_line / sizeof(T);

  // In bytes: to the same place in the next line, if that is near.
  [[nodiscard]] std::size_t lookahead(std::size_t length) const {
    return length * sizeof(Stored) <= 8192 ? stride_ * sizeof(Stored) : vector_lookahead;
  }

  template <std::size_t N>
  [[gnu::always_inline]] pack<T, N> load(const Stored* from, std::size_t ahead) const {
    // Narrow entries take more instructions a byte, which leaves too few loads in flight.
    if constexpr (N > 1 && sizeof(Stored) < sizeof(T)) prefetch_ahead(from, ahead);
    const auto values = pack<T, N>::load(from);
    return complex_number<T> && conjugated_ ? values.conjugate() : values;
  }

  // Columns j, j + gap and so on.
  template <std::size_t Count>
  void add_columns(index_range rows, std::size_t j, std::size_t gap, const T* x, T* sums) const {
    const dense_lines self = *this;
    const std::size_t ahead = lookahead(rows.size());
    std::array<const Stored*, Count> column;
    std::array<T, Count> factor;
#pragma GCC unroll 8
    for (std::size_t c = 0; c < Count; ++c) {
      column[c] = data_ + (j + c * gap) * stride_ + rows.first;
      factor[c] = x[j + c * gap];
    }
    std::size_t i = 0;
    const auto add = [&]<std::size_t N>(pack<T, N> sum) {
      for (; i + N <= rows.size(); i += N) {
        sum = pack<T, N>::load(sums + i);
#pragma GCC unroll 8
        for (std::size_t c = 0; c < Count; ++c)
          sum = sum + factor[c] * self.template load<N>(column[c] + i, ahead);
        sum.store(sums + i);
      }
    };
    add(pack<T, width>{});
    add(pack<T, 1>{});
  }

  const Stored* data_;
  std::size_t stride_;
  bool conjugated_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
