// The dense matrix-matrix product: CBLAS where it serves the type, and one plain kernel elsewhere.
#pragma once

#include <limits>

#include <lacuna/core/product.hpp>
#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/dense/dense_view.hpp>

#if LACUNA_WITH_CBLAS
#include <cblas.h>
#endif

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

/// Whether two views have an element in common. Blocks of one array may interleave and have none.
template <class T>
bool share_elements(dense_view<const T> a, dense_view<const T> b) {
  if (!overlap<T>(a.footprint(), b.footprint())) return false;
  if (a.layout() == order::row_major) a = a.transposed();
  if (b.layout() == order::row_major) b = b.transposed();
  if (b.data() < a.data()) std::swap(a, b);
  for (std::size_t j = 0; j < b.cols(); ++j) {
    const auto top = static_cast<std::size_t>(&b(0, j) - a.data());
    const std::size_t k =
        top < a.rows() ? 0 : (top - a.rows()) / a.stride() + 1;  // a's first to end past top
    if (k < a.cols() && k * a.stride() < top + b.rows()) return true;
  }
  return false;
}

/// For a column-major C: each of its columns gathers multiples of A's.
template <number T>
void plain_dense_product(const T& alpha, dense_view<const T> a, dense_view<const T> b, const T& beta,
                         dense_view<T> c, std::size_t threads) {
  const index_range rows{0, c.rows()};
  for_each_share(
      c.cols(), parts_for(c.rows() * c.cols() * a.cols(), threads), [&](std::size_t, index_range cols) {
        for (std::size_t j = cols.first; j < cols.last; ++j) {
          const vector_ref out{&c(0, j)};
          product<T>(alpha, nullptr, beta, out.data, out.data).clear(rows);
          for (std::size_t k = 0; k < a.cols(); ++k) {
            const T factor = alpha * b(k, j);
            if (a.layout() == order::column_major) {
              for_each_lanes<T>(rows, [=, in = vector_ref{&a(0, k)}](auto i) { out[i] += factor * in[i]; });
            } else {
              for (std::size_t i = 0; i < c.rows(); ++i) out.data[i] += times(factor, a(i, k));
            }
          }
        }
      });
}

#if LACUNA_WITH_CBLAS

/// Holds OpenBLAS to a number of threads while it lives. Left alone, each rank would take every core.
class blas_threads {
 public:
#ifdef OPENBLAS_VERSION
  explicit blas_threads(std::size_t threads)
      : before_(openblas_get_num_threads()), lowered_(std::cmp_less(threads, before_)) {
    if (lowered_) openblas_set_num_threads(static_cast<int>(threads));
  }
  ~blas_threads() {
    if (lowered_) openblas_set_num_threads(before_);
  }
  blas_threads(const blas_threads&) = delete;
  blas_threads& operator=(const blas_threads&) = delete;

 private:
  int before_;
  bool lowered_;
#else
  explicit blas_threads(std::size_t /*threads*/) {}
#endif
};

/// For a column-major C. Returns false if a size does not fit the `int` of CBLAS.
template <number T>
bool blas_dense_product(const T& alpha, dense_view<const T> a, dense_view<const T> b, const T& beta,
                        dense_view<T> c, std::size_t threads) {
  if (std::max({c.rows(), c.cols(), a.cols(), a.stride(), b.stride(), c.stride()}) > max_local_size)
    return false;
  const auto size = [](std::size_t n) { return static_cast<int>(n); };
  const auto form = [](dense_view<const T> m) {
    return m.layout() == order::column_major ? CblasNoTrans : CblasTrans;
  };
  const auto run = [&](auto gemm, auto alpha_argument, auto beta_argument) {
    gemm(CblasColMajor, form(a), form(b), size(c.rows()), size(c.cols()), size(a.cols()), alpha_argument,
         a.data(), size(a.stride()), b.data(), size(b.stride()), beta_argument, c.data(), size(c.stride()));
  };
  [[maybe_unused]] const blas_threads limit(threads);
  if constexpr (std::same_as<T, float>) run(cblas_sgemm, alpha, beta);
  if constexpr (std::same_as<T, double>) run(cblas_dgemm, alpha, beta);
  if constexpr (std::same_as<T, std::complex<float>>) run(cblas_cgemm, &alpha, &beta);
  if constexpr (std::same_as<T, std::complex<double>>) run(cblas_zgemm, &alpha, &beta);
  return true;
}

#endif

}  // namespace detail

/// C = alpha A B + beta C, for views in any order. With beta = 0, C is not read. C must not overlap A or B.
template <number T>
void multiply(const std::type_identity_t<T>& alpha, std::type_identity_t<dense_view<const T>> a,
              std::type_identity_t<dense_view<const T>> b, const std::type_identity_t<T>& beta,
              dense_view<T> c, std::size_t threads = 0) {
  detail::require_product_shapes(a, b, c);
  if (c.rows() == 0 || c.cols() == 0) return;
  if (detail::share_elements<T>(c, a) || detail::share_elements<T>(c, b)) {
    detail::fail<argument_error>("C overlaps a factor; the product needs memory of its own");
  }
  if (c.layout() == order::row_major)
    return multiply(alpha, b.transposed(), a.transposed(), beta, c.transposed(), threads);
#if LACUNA_WITH_CBLAS
  if constexpr (std::same_as<real_t<T>, float> || std::same_as<real_t<T>, double>) {
    if (a.cols() != 0 && detail::blas_dense_product(alpha, a, b, beta, c, thread_count(threads))) return;
  }
#endif
  detail::plain_dense_product(alpha, a, b, beta, c, thread_count(threads));
}

}  // namespace lacuna::inline LACUNA_ABI
