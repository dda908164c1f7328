// The one header that touches CBLAS and LAPACK.
#pragma once

#include <algorithm>
#include <mutex>
#include <tuple>
#include <utility>

#include <lacuna/dense/dense_view.hpp>

#if LACUNA_WITH_CBLAS
#include <cblas.h>
#endif

#if LACUNA_WITH_CBLAS && defined(OPENBLAS_VERSION)

// Outside the inline namespace, as differently built files share one OpenBLAS.
namespace lacuna::openblas {

/// Holds OpenBLAS to at most a number of threads while it lives. The setting belongs to the whole process,
/// so the lowest of all living limits counts, and the last one to end restores it.
class thread_limit {
 public:
  explicit thread_limit(std::size_t threads) : threads_(static_cast<int>(threads)) {
    const std::scoped_lock hold(lock);
    if (newest == nullptr) unlimited = openblas_get_num_threads();
    older_ = std::exchange(newest, this);
    enforce();
  }
  ~thread_limit() {
    const std::scoped_lock hold(lock);
    thread_limit** link = &newest;
    while (*link != this) link = &(*link)->older_;
    *link = older_;
    enforce();
  }
  thread_limit(const thread_limit&) = delete;
  thread_limit& operator=(const thread_limit&) = delete;

 private:
  static void enforce() {
    int least = unlimited;
    for (const thread_limit* one = newest; one != nullptr; one = one->older_)
      least = std::min(least, one->threads_);
    if (least != openblas_get_num_threads()) openblas_set_num_threads(least);
  }

  static inline std::mutex lock;
  static inline thread_limit* newest = nullptr;
  static inline int unlimited = 1;

  int threads_;
  thread_limit* older_;
};

// LAPACK's symbols go by names of their own, which cannot clash with another header's declarations.
#define LACUNA_FORTRAN(name) __asm__(LACUNA_QUOTE(__USER_LABEL_PREFIX__) #name "_")
void getrf(const int*, const int*, float*, const int*, int*, int*) LACUNA_FORTRAN(sgetrf);
void getrf(const int*, const int*, double*, const int*, int*, int*) LACUNA_FORTRAN(dgetrf);
void getrf(const int*, const int*, std::complex<float>*, const int*, int*, int*) LACUNA_FORTRAN(cgetrf);
void getrf(const int*, const int*, std::complex<double>*, const int*, int*, int*) LACUNA_FORTRAN(zgetrf);
#undef LACUNA_FORTRAN

}  // namespace lacuna::openblas

#endif

namespace lacuna::inline LACUNA_ABI::detail {

/// A type that this build's CBLAS serves.
template <class T>
concept blas_number =
    LACUNA_WITH_CBLAS != 0 && (std::same_as<real_t<T>, float> || std::same_as<real_t<T>, double>);

#if LACUNA_WITH_CBLAS && defined(OPENBLAS_VERSION)

/// A type that this build's LAPACK serves.
template <class T>
concept lapack_number = blas_number<T> && std::same_as<blasint, int>;

/// Holds the BLAS to at most a number of threads while it lives. Left alone, each thread and each rank that
/// calls it would take every core.
class blas_threads {
 public:
#if LACUNA_WITH_OPENMP
  // An OpenBLAS that is built on OpenMP follows the calling thread's setting, and some versions change it.
  explicit blas_threads(std::size_t threads) : limit_(threads) {
    if (own_.follows) omp_set_num_threads(std::min(own_.before, static_cast<int>(threads)));
  }

 private:
  struct openmp_setting {  // NOLINT(*-special-member-functions)
    bool follows = openblas_get_parallel() == OPENBLAS_OPENMP;
    int before = omp_get_max_threads();
    ~openmp_setting() {
      if (follows) omp_set_num_threads(before);
    }
  };
  openmp_setting own_;
#else
  explicit blas_threads(std::size_t threads) : limit_(threads) {}

 private:
#endif
  openblas::thread_limit limit_;
};

/// P A = L U in place, for a column-major A. Step k exchanges rows k and `pivots[k]`.
template <lapack_number T>
void lapack_factor(dense_view<T> a, std::span<local_index> pivots) {
  const auto rows = static_cast<int>(a.rows());
  const auto cols = static_cast<int>(a.cols());
  const auto stride = static_cast<int>(a.stride());
  int first_zero_pivot = 0;
  openblas::getrf(&rows, &cols, a.data(), &stride, reinterpret_cast<int*>(pivots.data()), &first_zero_pivot);
  for (local_index& row : pivots) --row;
}

#else

template <class T>
concept lapack_number = false;

struct blas_threads {
  explicit blas_threads(std::size_t /*threads*/) {}
};

template <lapack_number T>
void lapack_factor(dense_view<T> a, std::span<local_index> pivots);

#endif

/// Whether the sizes of some views fit the `int` of CBLAS.
template <class... Views>
bool fit_blas(const Views&... views) {
  return ((std::max({views.rows(), views.cols(), views.stride()}) <= max_local_size) && ...);
}

/// C = alpha A B + beta C, where no size is 0.
template <blas_number T>
void blas_product(const T& alpha, dense_view<const T> a, dense_view<const T> b, const T& beta,
                  dense_view<T> c);

/// Solves in place with the unit lower or else the upper triangle of a column-major `t`.
template <blas_number T>
void blas_solve(dense_view<const T> t, bool lower, dense_view<T> x);

#if LACUNA_WITH_CBLAS

/// Calls `call(routine, scalar)` with the routine for `T`, where `scalar(value)` is how that takes a number.
template <blas_number T, class... Routines, class Call>
void with_routine(const std::tuple<Routines...>& sdcz, const Call& call) {
  constexpr std::size_t place = (complex_number<T> ? 2 : 0) + (std::same_as<real_t<T>, double> ? 1 : 0);
  call(std::get<place>(sdcz), [](const T& value) {
    if constexpr (complex_number<T>) {
      return &value;
    } else {
      return value;
    }
  });
}

inline int blas_int(std::size_t n) {
  return static_cast<int>(n);
}

inline auto blas_order(order layout) {
  return layout == order::row_major ? CblasRowMajor : CblasColMajor;
}

template <blas_number T>
void blas_product(const T& alpha, dense_view<const T> a, dense_view<const T> b, const T& beta,
                  dense_view<T> c) {
  const auto form = [&](order layout) { return layout == c.layout() ? CblasNoTrans : CblasTrans; };
  with_routine<T>(
      std::make_tuple(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm), [&](auto gemm, auto scalar) {
        gemm(blas_order(c.layout()), form(a.layout()), form(b.layout()), blas_int(c.rows()),
             blas_int(c.cols()), blas_int(a.cols()), scalar(alpha), a.data(), blas_int(a.stride()), b.data(),
             blas_int(b.stride()), scalar(beta), c.data(), blas_int(c.stride()));
      });
}

template <blas_number T>
void blas_solve(dense_view<const T> t, bool lower, dense_view<T> x) {
  const bool alike = x.layout() == order::column_major;
  const T one(1);
  with_routine<T>(
      std::make_tuple(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm), [&](auto trsm, auto scalar) {
        trsm(blas_order(x.layout()), CblasLeft, lower == alike ? CblasLower : CblasUpper,
             alike ? CblasNoTrans : CblasTrans, lower ? CblasUnit : CblasNonUnit, blas_int(x.rows()),
             blas_int(x.cols()), scalar(one), t.data(), blas_int(t.stride()), x.data(), blas_int(x.stride()));
      });
}

#endif

}  // namespace lacuna::inline LACUNA_ABI::detail
