// Transposes, sums and products of distributed matrices. All are collective. A result is in `Format` and
// `Precision`, by default `csr` and the type that the operands compute in, and has the first one's policies.
#pragma once

#include <utility>

#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/sparse/sum.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <distributed_sparse A, distributed_sparse B>
using common_distributed_t = common_value_t<matrix<csr, value_t<A>>, matrix<csr, value_t<B>>>;

template <distributed_sparse A>
matrix_options with_comm_of(const A& a, matrix_options options) {
  if (options.comm == "automatic") options.comm = a.local().options().comm;
  return options;
}

template <storage_format Format, class Precision, number T, distributed_sparse A>
using distributed_result_t =
    distributed_matrix<Format, std::conditional_t<std::is_void_v<Precision>, T, Precision>,
                       typename A::comm_type>;

template <storage_format Format, class Precision, number T, distributed_sparse A>
auto distributed_result(const partition& rows, const partition& cols, own_rows<T> own, const A& a,
                        const matrix_options& options) {
  return distributed_result_t<Format, Precision, T, A>(rows, cols, std::move(own), with_comm_of(a, options));
}

/// The sum of two matrices in `csr` that have one pattern, which is then copied and not merged.
struct sum_on_pattern {
  template <distributed_sparse A>
  static bool applies(const A& a, const A& b, const matrix_options& options) {
    const bool same = a.rows_ == b.rows_ && a.cols_ == b.cols_ &&
                      adds_in_place(a.local_, b.local_, options) && a.coupling_.has_pattern(b.coupling_);
    std::size_t differing = same ? 0 : 1;
    a.rows_.max(std::span(&differing, 1));
    return differing == 0;
  }

  template <distributed_sparse A>
  static A of(const value_t<A>& alpha, const A& a, const value_t<A>& beta, const A& b,
              const matrix_options& options) {
    A out(a, with_comm_of(a, options));
    a.rows_.agree([&] {
      add_in_place(alpha, out.local_, beta, b.local_);
      out.coupling_.change_values(
          [&](auto& block) { add_in_place(alpha, block, beta, b.coupling_.block()); });
    });
    return out;
  }
};

template <number T>
void scale_own_rows(const T& alpha, own_rows<T>& own, std::size_t threads) {
  own.local = scale_rows(alpha, std::move(own.local), threads);
  for (global_edit<T>& e : own.coupled) e.value = alpha == T(1) ? e.value : times(alpha, e.value);
}

template <storage_format Format, class Precision, distributed_sparse A>
auto distributed_transpose(const A& a, bool conjugated, const matrix_options& options) {
  const partition& rows = a.domain_space();
  const auto own = collect_rows<value_t<A>>(a.range_space(), rows, a);
  return distributed_result<Format, Precision>(
      rows, a.range_space(), row_algebra<partition>::transpose(own, rows, conjugated), a, options);
}

}  // namespace detail

/// Its rows are split as the columns of `a` are.
template <storage_format Format = csr, class Precision = void, distributed_sparse A>
[[nodiscard]] auto transpose(const A& a, const matrix_options& options = {}) {
  return detail::distributed_transpose<Format, Precision>(a, false, options);
}
template <storage_format Format = csr, class Precision = void, distributed_sparse A>
[[nodiscard]] auto conjugate_transpose(const A& a, const matrix_options& options = {}) {
  return detail::distributed_transpose<Format, Precision>(a, true, options);
}

/// alpha a.
template <storage_format Format = csr, class Precision = void, distributed_sparse A>
[[nodiscard]] auto scale(const value_t<A>& alpha, const A& a, const matrix_options& options = {}) {
  const partition& rows = a.range_space();
  auto own = detail::collect_rows<value_t<A>>(rows, a.domain_space(), a);
  detail::scale_own_rows(alpha, own, rows.threads());
  return detail::distributed_result<Format, Precision>(rows, a.domain_space(), std::move(own), a, options);
}

/// alpha a + beta b, on the union of their patterns and split as `a` is. `b` may be split in another way.
template <storage_format Format = csr, class Precision = void, distributed_sparse A, distributed_sparse B>
[[nodiscard]] auto sum(const detail::common_distributed_t<A, B>& alpha, const A& a,
                       const detail::common_distributed_t<A, B>& beta, const B& b,
                       const matrix_options& options = {}) {
  using T = detail::common_distributed_t<A, B>;
  detail::require_summands(a.rows(), a.cols(), b.rows(), b.cols());
  if constexpr (detail::all_same<A, B, detail::distributed_result_t<Format, Precision, T, A>,
                                 detail::distributed_result_t<csr, T, T, A>>) {
    if (detail::sum_on_pattern::applies(a, b, options))
      return detail::sum_on_pattern::of(alpha, a, beta, b, options);
  }
  const partition& rows = a.range_space();
  auto out = detail::collect_rows<T>(rows, a.domain_space(), a);
  auto other = detail::collect_rows<T>(rows, a.domain_space(), b);
  rows.agree([&] {
    detail::scale_own_rows(alpha, out, rows.threads());
    detail::scale_own_rows(beta, other, rows.threads());
    out.local = detail::add_rows(out.local, other.local, rows.threads());
    out.coupled.insert(out.coupled.end(), other.coupled.begin(), other.coupled.end());
  });
  return detail::distributed_result<Format, Precision>(rows, a.domain_space(), std::move(out), a, options);
}

/// a + b.
template <storage_format Format = csr, class Precision = void, distributed_sparse A, distributed_sparse B>
[[nodiscard]] auto sum(const A& a, const B& b, const matrix_options& options = {}) {
  const detail::common_distributed_t<A, B> one(1);
  return sum<Format, Precision>(one, a, one, b, options);
}

/// a b, with the rows split as those of `a` and the columns as those of `b`. It has the bits of the product
/// in one process.
template <storage_format Format = csr, class Precision = void, distributed_sparse A, distributed_sparse B>
[[nodiscard]] auto multiply(const A& a, const B& b, const matrix_options& options = {}) {
  using T = detail::common_distributed_t<A, B>;
  detail::require_factors(a.rows(), a.cols(), b.rows(), b.cols());
  const auto left = detail::collect_rows<T>(a.range_space(), a.domain_space(), a);
  auto right = detail::collect_rows<T>(a.domain_space(), b.domain_space(), b);
  return detail::distributed_result<Format, Precision>(
      a.range_space(), b.domain_space(), detail::multiply_own_rows(left, a.domain_space(), std::move(right)),
      a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
