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
  void multiply_rows(index_range rows, std::size_t cols, const product<T>& given) const {
    const product<T> p = given;
    const std::size_t ahead = lookahead(cols);
    for (std::size_t i = rows.first; i < rows.last; i += together) {
      // Past the end, the last row stands in.
      std::array<const Stored*, together> row;
      for (std::size_t r = 0; r < together; ++r) row[r] = data_ + std::min(i + r, rows.last - 1) * stride_;
      std::size_t j = 0;
      const auto sums = [&]<std::size_t N>(std::array<pack<T, N>, together> sum) {
        for (; j + N <= cols; j += N) {
          const auto x = pack<T, N>::load(p.x() + j);
#pragma GCC unroll 8
          for (std::size_t r = 0; r < together; ++r) sum[r] = sum[r] + load<N>(row[r] + j, p, ahead) * x;
        }
        return sum;
      };
      const auto most = sums(std::array<pack<T, width>, together>{});
      const auto rest = sums(std::array<pack<T, 1>, together>{});
      for (std::size_t r = 0; r < std::min(together, rows.last - i); ++r)
        p.set(i + r, most[r].sum() + rest[r].sum());
    }
  }

  /// The lines are columns: their multiples add up in a stretch of sums that stays in the nearest cache.
  void multiply_columns(index_range rows, std::size_t cols, const product<T>& p) const {
    alignas(cache_line) std::array<T, 1 + 32'767 / sizeof(T)> sums;
    for_each_piece(rows, sums.size(), [&](index_range some) {
      std::fill_n(sums.begin(), some.size(), T(0));
      std::size_t j = 0;
      for (; j + together <= cols; j += together) add_columns<together>(some, j, p, sums.data());
      for (; j < cols; ++j) add_columns<1>(some, j, p, sums.data());
      for_each_lanes<T>(some, [p, from = sums.data(), some]<std::size_t N>(lanes<N> i) {
        p.set(i.first, pack<T, N>::load(from + (i.first - some.first)));
      });
    });
  }

  /// Ranges of rows that start at multiples of this give the same bits as one range.
  static constexpr std::size_t width = register_lanes<T> == 1 ? 1 : cache_line / sizeof(T);

 private:
  static constexpr std::size_t together = 4;

  // In bytes: the same place in the next group of lines, unless that would fall out of the cache again.
  [[nodiscard]] std::size_t lookahead(std::size_t length) const {
    return length * sizeof(Stored) <= 65'536 ? together * stride_ * sizeof(Stored) : vector_lookahead;
  }

  template <std::size_t N>
  [[gnu::always_inline]] pack<T, N> load(const Stored* from, const product<T>& p, std::size_t ahead) const {
    if constexpr (N > 1) p.prefetch(from, ahead);
    const auto values = pack<T, N>::load(from);
    return complex_number<T> && conjugated_ ? values.conjugate() : values;
  }

  template <std::size_t Count>
  void add_columns(index_range rows, std::size_t j, const product<T> p, T* sums) const {
    const dense_lines self = *this;
    const Stored* const corner = data_ + j * stride_ + rows.first;
    const std::size_t ahead = lookahead(rows.size());
    std::array<T, Count> x;
    std::copy_n(p.x() + j, Count, x.begin());
    std::size_t i = 0;
    const auto add = [&]<std::size_t N>(pack<T, N> sum) {
      for (; i + N <= rows.size(); i += N) {
        sum = pack<T, N>::load(sums + i);
#pragma GCC unroll 8
        for (std::size_t c = 0; c < Count; ++c)
          sum = sum + x[c] * self.template load<N>(corner + c * self.stride_ + i, p, ahead);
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
