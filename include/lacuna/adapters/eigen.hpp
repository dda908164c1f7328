// Eigen's matrices and vectors as lacuna's, without a copy, and lacuna's preconditioners as Eigen's.
// It needs Eigen 3.4 or later.
#pragma once

#include <exception>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include <Eigen/SparseCore>

#include <lacuna/krylov/erased_preconditioner.hpp>
#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/views.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class Derived>
void takes_eigen_dense(const Eigen::DenseBase<Derived>& dense);

}  // namespace detail

/// An Eigen vector, map or block whose elements lie side by side is a vector of lacuna's.
template <class V>
  requires requires(const V& v) { detail::takes_eigen_dense(v); }
inline constexpr bool is_contiguous<V> = V::IsVectorAtCompileTime != 0 && V::InnerStrideAtCompileTime == 1 &&
                                         (V::Flags & Eigen::DirectAccessBit) != 0;

/// A matrix over the arrays of a compressed `Eigen::SparseMatrix`, or of a `Map` or `Ref` of one, in either
/// order. Row-major has the faster product. As with `view_csr`, the values may change and the pattern may
/// not.
template <class Derived>
[[nodiscard]] auto view_eigen(const Eigen::SparseCompressedBase<Derived>& a,
                              const view_options& options = {}) {
  if (!a.isCompressed())
    detail::fail<argument_error>("the Eigen matrix has gaps in its arrays; call its makeCompressed() first");
  const auto entries = static_cast<std::size_t>(a.nonZeros());
  const std::span offsets(a.outerIndexPtr(), static_cast<std::size_t>(a.outerSize()) + 1);
  auto lines = view_csr(a.outerSize(), a.innerSize(), offsets, std::span(a.innerIndexPtr(), entries),
                        std::span(a.valuePtr(), entries), options);
  if constexpr (Derived::IsRowMajor) {
    return lines;
  } else {
    buffer<local_index> by_row(lines.cols() + 1, 0);
    for (const auto i : std::span(a.innerIndexPtr(), entries)) ++by_row[static_cast<std::size_t>(i) + 1];
    detail::counts_to_offsets(by_row);
    const detail::by_columns columns(lines.rows(), lines.stored());
    const detail::column_reach all(lines.cols(), 1, [&](index_range) {
      return index_range{0, lines.rows()};
    });
    return basic_matrix<std::remove_const_t<decltype(columns)>, typename Derived::Scalar>(
        {by_row, lines.rows(), lines.threads()}, {columns, all}, 1);
  }
}

/// The view refers to the arrays, so a temporary matrix would leave it dangling.
template <class Scalar, int Options, class Index>
void view_eigen(const Eigen::SparseMatrix<Scalar, Options, Index>&& a,
                const view_options& options = {}) = delete;

/// A preconditioner for Eigen's iterative solvers on a `Matrix`. `Make` is the type of a lambda without
/// captures that makes one of lacuna's from a view. If that fails on the values, `info()` is `NumericalIssue`
/// and a solve throws the cause.
///
///     const auto ic = [](const auto& A) { return ic0<float>(A); };
///     Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper, eigen_preconditioner<Matrix,
///     decltype(ic)>> cg(A);
template <class Matrix, class Make>
class eigen_preconditioner {
  using T = typename Matrix::Scalar;
  using vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  using compressed = Eigen::Ref<const Matrix, Eigen::StandardCompressedFormat>;
  using made = std::invoke_result_t<const Make&, decltype(view_eigen(std::declval<const compressed&>()))>;
  static_assert(std::is_default_constructible_v<Make>, "lacuna: the lambda must have no captures");
  static_assert(preconditioner<made, T>, "lacuna: the lambda must return a preconditioner, such as ilu0(A)");

 public:
  // NOLINTBEGIN(readability-identifier-naming): Eigen calls these by name
  using StorageIndex = typename Matrix::StorageIndex;
  enum { ColsAtCompileTime = Eigen::Dynamic, MaxColsAtCompileTime = Eigen::Dynamic };

  /// Forgets the last pattern. The analysis waits for the values.
  template <class A>
  eigen_preconditioner& analyzePattern(const A& /*a*/) {
    m_.reset();
    failure_ = nullptr;
    return *this;
  }

  /// Takes new values, and keeps the analysis. Only a matrix that is not compressed is copied.
  template <class A>
  eigen_preconditioner& factorize(const A& given) {
    const compressed a(given);
    size_ = a.rows();
    try {
      take(view_eigen(a));
      failure_ = nullptr;
    } catch (const numeric_error&) {
      failure_ = std::current_exception();
    }
    return *this;
  }

  template <class A>
  eigen_preconditioner& compute(const A& a) {
    return analyzePattern(a).factorize(a);
  }

  template <class R>
  [[nodiscard]] Eigen::Solve<eigen_preconditioner, R> solve(const Eigen::MatrixBase<R>& r) const {
    return {*this, r.derived()};
  }

  template <class R, class Z>
  void _solve_impl(const R& r, Z& z) const {
    const Eigen::Ref<const vector> in(r);
    Eigen::Ref<vector> out(z);
    get().apply(local_part(in), local_part(out));
  }
  // NOLINTEND(readability-identifier-naming)

  [[nodiscard]] Eigen::ComputationInfo info() const {
    return failure_ ? Eigen::NumericalIssue : Eigen::Success;
  }
  [[nodiscard]] Eigen::Index rows() const { return size_; }
  [[nodiscard]] Eigen::Index cols() const { return size_; }

  /// What `Make` returned. Throws the reason if there is nothing.
  [[nodiscard]] const made& get() const {
    if (failure_) std::rethrow_exception(failure_);
    if (!m_) detail::fail<argument_error>("the preconditioner has no matrix yet; call compute() first");
    return *m_;
  }

 private:
  template <class View>
  void take(const View& a) {
    if constexpr (requires { m_->update(a); }) {
      if (m_) return m_->update(a);
    }
    m_.emplace(Make{}(a));
  }

  std::optional<made> m_;
  std::exception_ptr failure_;
  Eigen::Index size_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI
