// The dense matrix-matrix product on one thread: CBLAS where it serves the type, and one plain kernel
// elsewhere. The caller holds a `blas_threads`.
#pragma once

#include <array>

#include <lacuna/dense/blas.hpp>
#include <lacuna/dense/dense_copy.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// C += alpha A B for a column-major C. A strip of A is copied to the stack, and meets a few columns of B
/// at a time while their sums stay in registers.
template <number T>
class plain_product {
 public:
  static void add(const T& alpha, dense_view<const T> a, dense_view<const T> b, dense_view<T> c) {
    alignas(cache_line) std::array<T, height * depth> strip;
    for_each_piece({0, a.cols()}, depth, [&](index_range inner) {
      for_each_piece({0, c.cols()}, cached_columns, [&](index_range cols) {
        for_each_piece({0, c.rows()}, height, [&](index_range rows) {
          for (std::size_t k = 0; k < inner.size(); ++k) {
            for (std::size_t i = 0; i < height; ++i)
              strip[k * height + i] = i < rows.size() ? a(rows.first + i, inner.first + k) : T(0);
          }
          for_each_piece(cols, together, [&](index_range few) {
            add_tile(alpha, strip.data(), b.block(inner, few), c.block(rows, few));
          });
        });
      });
    });
  }

 private:
  static constexpr std::size_t height = register_lanes<T> == 1 ? 1 : 2 * register_lanes<T>;
  static constexpr std::size_t together = 4;
  static constexpr std::size_t depth = 128;
  static constexpr std::size_t cached_columns = 256;
  using values = pack<T, height>;

  static void add_tile(const T& alpha, const T* strip, dense_view<const T> b, dense_view<T> c) {
    // Past the end, the last column stands in.
    std::array<const T*, together> column;
    for (std::size_t j = 0; j < together; ++j) column[j] = &b(0, std::min(j, b.cols() - 1));
    const std::size_t step = b.layout() == order::row_major ? b.stride() : 1;
    std::array<values, together> sums{};
    for (std::size_t k = 0; k < b.rows(); ++k) {
      const values left = values::load(strip + k * height);
#pragma GCC unroll 8
      for (std::size_t j = 0; j < together; ++j) sums[j] = sums[j] + column[j][k * step] * left;
    }
    std::array<T, height * together> scaled;
#pragma GCC unroll 8
    for (std::size_t j = 0; j < together; ++j) (alpha * sums[j]).store(&scaled[j * height]);
    for (std::size_t j = 0; j < c.cols(); ++j) {
      T* const out = &c(0, j);
      if (c.rows() == height) {
        (values::load(out) + values::load(&scaled[j * height])).store(out);
      } else {
        for (std::size_t i = 0; i < c.rows(); ++i) out[i] += scaled[j * height + i];
      }
    }
  }
};

/// C = alpha A B + beta C, unchecked, where all hold `T`s.
template <number T>
void uniform_product(const T& alpha, dense_view<const T> a, dense_view<const T> b, const T& beta,
                     dense_view<T> c) {
  if (c.rows() == 0 || c.cols() == 0) return;
  if constexpr (blas_number<T>) {
    if (!fit_blas(a, b, c)) fail<limit_error>("CBLAS takes sizes and strides up to ", max_local_size);
    if (a.cols() != 0) return blas_product(alpha, a, b, beta, c);
  }
  if (c.layout() == order::row_major)
    return uniform_product(alpha, b.transposed(), a.transposed(), beta, c.transposed());
  for (std::size_t j = 0; j < c.cols() && beta != T(1); ++j)
    product<T>(alpha, nullptr, beta, &c(0, j), &c(0, j)).clear({0, c.rows()});
  if constexpr (!blas_number<T>) plain_product<T>::add(alpha, a, b, c);
}

/// Room for a widened tile of each of the three matrices: up to 12 MB of doubles for each thread.
template <number T>
std::array<buffer<T>, 3>& widening_room() {
  static thread_local std::array<buffer<T>, 3> room;
  return room;
}

/// The same for any storage. Narrow operands are widened tile by tile, and a narrow C is rounded once.
template <number T, storable InA, storable InB, storable InC>
void tile_product(const T& alpha, dense_view<const InA> a, dense_view<const InB> b, const T& beta,
                  dense_view<InC> c) {
  if constexpr (std::same_as<InA, T> && std::same_as<InB, T> && std::same_as<InC, T>) {
    uniform_product(alpha, a, b, beta, c);
  } else {
    constexpr std::size_t side = 1024;
    constexpr std::size_t depth = 256;
    auto& room = widening_room<T>();
    for_each_piece({0, c.cols()}, side, [&](index_range cols) {
      for_each_piece({0, c.rows()}, side, [&](index_range rows) {
        const dense_view<T> sums = widened_in(room[2], c.block(rows, cols));
        for (std::size_t k = 0; k == 0 || k * depth < a.cols(); ++k) {
          const index_range inner = piece(a.cols(), depth, k);
          uniform_product(alpha, widened_in(room[0], a.block(rows, inner)),
                          widened_in(room[1], b.block(inner, cols)), k == 0 ? beta : T(1), sums);
        }
        within_block(rows.first, cols.first, [&] { narrow_back(sums, c.block(rows, cols)); });
      });
    });
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
