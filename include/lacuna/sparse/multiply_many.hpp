// The product of a sparse matrix with several vectors, in one pass over the matrix.
#pragma once

#include <lacuna/dense/dense_product.hpp>
#include <lacuna/sparse/basic_matrix.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Y = alpha A X + beta Y for `N` neighbouring vectors of a row-major X and Y, which have a lane each.
/// `p` points at the first of these vectors.
template <std::size_t N, number T, row_storage Storage>
[[gnu::flatten]] void multiply_lanes(const Storage& s, index_range rows, const product<T> p,
                                     std::size_t x_stride, std::size_t y_stride) {
  for (std::size_t i = rows.first; i < rows.last; ++i) {
    pack<T, N> sums{};
    const T* furthest = p.x();
    s.visit_row(i, [&](std::size_t j, const auto& value) {
      furthest = p.x() + j * x_stride;
      prefetch_ahead(&value, 2048);
      sums = sums + pack<T, 1>::load(&value).value * pack<T, N>::load(furthest);
    });
    prefetch_ahead<N * sizeof(T)>(furthest, 2048);
    prefetch_ahead<N * sizeof(T)>(p.y() + i * y_stride, 2048);
    p.set(i * y_stride, sums);
  }
}

template <number T, class Storage>
class many_product {
 public:
  many_product(const T& alpha, const basic_matrix<Storage, T>& a, dense_view<const T> x, const T& beta,
               dense_view<T> y)
      : alpha_(alpha), beta_(beta), a_(&a), x_(x), y_(y) {}

  void run(index_range rows) const {
    if (!a_->stored().walks_rows()) return run_chunk(rows);
    a_->for_each_chunk(rows, [&](index_range chunk) { run_chunk(chunk); });
  }

 private:
  [[nodiscard]] product<T> for_vector(std::size_t k) const {
    const T* const x = x_.block({0, x_.rows()}, {k, k + 1}).data();
    return a_->for_storage({alpha_, x, beta_, &y_(0, k), &y_(0, k)});
  }

  void run_chunk(index_range rows) const {
    if (x_.layout() == order::column_major) {
      // The chunk of the matrix stays in cache from one vector to the next.
      for (std::size_t k = 0; k < x_.cols(); ++k) a_->stored().multiply(rows, for_vector(k));
      return;
    }
    a_->stored().dispatch([&]<class Chosen>(const Chosen& s) {
      if constexpr (row_storage<Chosen>) {
        run_lanes<8>(s, rows, 0);
      } else {
        run_entries(s, rows);
      }
    });
  }

  template <std::size_t N, class Chosen>
  void run_lanes(const Chosen& s, index_range rows, std::size_t k) const {
    for (; k + N <= x_.cols(); k += N) multiply_lanes<N>(s, rows, for_vector(k), x_.stride(), y_.stride());
    if constexpr (N > 1) run_lanes<N / 2>(s, rows, k);
  }

  template <class Chosen>
  void run_entries(const Chosen& s, index_range rows) const {
    const product<T> p = for_vector(0);
    const std::size_t count = x_.cols();
    for (std::size_t i = rows.first; i < rows.last; ++i) p.clear({i * y_.stride(), i * y_.stride() + count});
    s.visit_block(rows, {0, x_.rows()}, [&](std::size_t i, std::size_t j, const auto& value) {
      for_each_lanes<T>({0, count}, [factor = p.scale(convert<T>(value)), in = vector_ref{&x_(j, 0)},
                                     out = vector_ref{&y_(i, 0)}](auto k) { out[k] += factor * in[k]; });
    });
  }

  T alpha_;
  T beta_;
  const basic_matrix<Storage, T>* a_;
  dense_view<const T> x_;
  dense_view<T> y_;
};

}  // namespace detail

/// Y = alpha A X + beta Y, for vectors that are the columns of X and Y. Both must have the same order.
/// Row-major is the faster, as one entry of A then meets all the vectors in one SIMD operation.
template <class Storage, number T>
void multiply(const std::type_identity_t<T>& alpha, const basic_matrix<Storage, T>& a,
              std::type_identity_t<dense_view<const T>> x, const std::type_identity_t<T>& beta,
              std::type_identity_t<dense_view<T>> y) {
  detail::require_product_shapes(a, x, y);
  if (x.layout() != y.layout())
    detail::fail<argument_error>("X and Y must both be row-major or both column-major");
  if (detail::share_elements<T>(x, y))
    detail::fail<argument_error>("X and Y overlap; the result needs memory of its own");
  if (y.rows() == 0 || y.cols() == 0) return;
  const detail::many_product<T, Storage> work(alpha, a, x, beta, y);
  a.for_each_row_part([&](std::size_t, index_range rows) { work.run(rows); });
}

/// Y = A X.
template <class Storage, number T>
void multiply(const basic_matrix<Storage, T>& a, std::type_identity_t<dense_view<const T>> x,
              std::type_identity_t<dense_view<T>> y) {
  multiply(T(1), a, x, T(0), y);
}

}  // namespace lacuna::inline LACUNA_ABI
