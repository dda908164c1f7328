// The dense matrix-matrix product, on threads.
#pragma once

#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/dense/dense_overlap.hpp>
#include <lacuna/dense/product_kernel.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Throws, giving the shapes, unless C can hold A B.
template <class A, class B, class C>
void require_product_shapes(const A& a, const B& b, const C& c) {
  require_factors(a.rows(), a.cols(), b.rows(), b.cols());
  if (c.rows() != a.rows() || c.cols() != b.cols()) {
    fail<argument_error>("the product is ", shape_text(a.rows(), b.cols()), ", but the matrix for it is ",
                         shape_text(c.rows(), c.cols()));
  }
}

/// Throws unless C can hold A B, and has memory of its own.
template <class InA, class InB, class InC>
void require_product(dense_view<const InA> a, dense_view<const InB> b, dense_view<InC> c) {
  require_product_shapes(a, b, c);
  const auto reaches_c = [&]<class In>(dense_view<const In> factor) {
    if constexpr (std::same_as<In, InC>) return share_elements<In>(c, factor);
    return false;
  };
  if (reaches_c(a) || reaches_c(b))
    fail<argument_error>("C overlaps a factor; the product needs memory of its own");
}

/// How many of `threads` are worth waking for a product. A multiply-add costs far less than a load.
inline std::size_t product_parts(std::size_t rows, std::size_t inner, std::size_t cols, std::size_t threads) {
  return parts_for(rows * cols * inner / 32, threads);
}

/// The rows of a grid of `parts` tiles of C. A thread reads its rows of A and its columns of B, so the
/// squarest tiles are the best.
inline std::size_t grid_rows(std::size_t rows, std::size_t cols, std::size_t parts) {
  const auto border = [&](std::size_t down) { return rows * (parts / down) + cols * down; };
  std::size_t best = 1;
  for (std::size_t down = 2; down <= parts; ++down) {
    if (parts % down == 0 && border(down) < border(best)) best = down;
  }
  return best;
}

/// A tile of C = alpha A B + beta C, on this thread.
template <number T, class InA, class InB, class InC>
void multiply_tile(const T& alpha, dense_view<const InA> a, dense_view<const InB> b, const T& beta,
                   dense_view<InC> c, index_range rows, index_range cols) {
  const index_range inner{0, a.cols()};
  [[maybe_unused]] const blas_threads alone(1);
  within_block(rows.first, cols.first, [&] {
    tile_product(alpha, a.block(rows, inner), b.block(inner, cols), beta, c.block(rows, cols));
  });
}

/// The whole product, unchecked.
template <number T, class InA, class InB, class InC>
void threaded_product(const T& alpha, dense_view<const InA> a, dense_view<const InB> b, const T& beta,
                      dense_view<InC> c, std::size_t threads) {
  const std::size_t parts = product_parts(c.rows(), a.cols(), c.cols(), threads);
  const std::size_t down = grid_rows(c.rows(), c.cols(), parts);
  for_each_part(parts, [&](std::size_t part) {
    multiply_tile(alpha, a, b, beta, c, row_share(c.rows(), down, part % down),
                  even_part(c.cols(), parts / down, part / down));
  });
}

}  // namespace detail

/// C = alpha A B + beta C, for matrices and views of any order and storage that compute in one type. With
/// beta = 0, the old C counts for nothing. C must not overlap A or B. `threads` overrides those of A.
template <dense_operand A, dense_of<dense_value_t<A>> B, dense_output_of<dense_value_t<A>> C>
void multiply(const dense_value_t<A>& alpha, const A& a, const B& b, const dense_value_t<A>& beta, C&& c,
              std::size_t threads = 0) {
  detail::require_product(detail::read_only(a), detail::read_only(b), detail::bare_view(c));
  detail::threaded_product(alpha, detail::read_only(a), detail::read_only(b), beta, detail::bare_view(c),
                           threads == 0 ? a.threads() : thread_count(threads));
}

/// C = A B.
template <dense_operand A, dense_of<dense_value_t<A>> B, dense_output_of<dense_value_t<A>> C>
void multiply(const A& a, const B& b, C&& c) {
  multiply(dense_value_t<A>(1), a, b, dense_value_t<A>(0), c);
}

}  // namespace lacuna::inline LACUNA_ABI
