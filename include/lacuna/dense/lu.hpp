// Dense LU with partial pivoting: solves and determinants.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include <lacuna/dense/dense_matrix.hpp>
#include <lacuna/dense/dense_product.hpp>
#include <lacuna/dense/lost_pivot.hpp>
#include <lacuna/dense/lu_graph.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Who runs a factorisation.
enum class lu_method : std::uint8_t {
  dataflow,  ///< a graph of tiles with look-ahead, for every number type
  lapack,    ///< one call of `getrf`, on the BLAS's own threads
};

struct lu_options {
  lu_method method = lu_method::dataflow;
  /// 0 takes those of the matrix.
  std::size_t threads = 0;
  /// The columns in a panel of the graph. 0 suits them to the order and the threads.
  std::size_t panel = 0;
  /// A pivot counts as zero up to this multiple of its expected rounding error. With 0, only a zero does.
  double singular_tolerance = 8;
};

/// A determinant as `sign * exp(logarithm)`. The sign has the magnitude 1, or is 0 for a singular matrix,
/// whose logarithm is minus infinity.
template <number T>
struct signed_logarithm {
  T sign;
  std::conditional_t<std::floating_point<real_t<T>>, real_t<T>, double> logarithm;
};

/// P A = L U, held and computed in `T`. A singular matrix can be factored, but not solved with. The const
/// members are safe to call from several threads at once.
template <number T>
class dense_lu {
 public:
  using value_type = T;

  /// Factors a copy of `a`. Throws if it is not square or not finite.
  template <dense_operand A>
  explicit dense_lu(const A& a, const lu_options& options = {})
      : dense_lu(dense_matrix<T>(square(a), {.threads = a.threads()}), options) {}

  /// The same in the memory of `a`, if that is column-major.
  explicit dense_lu(dense_matrix<T>&& a, const lu_options& options = {})
      : options_(options), threads_(options.threads == 0 ? a.threads() : thread_count(options.threads)) {
    square(a);
    if (options.method == lu_method::lapack && !detail::lapack_number<T>)
      detail::fail<argument_error>(
          "LAPACK needs a build with OpenBLAS, and float or double, real or complex");
    if (!(options.singular_tolerance >= 0))
      detail::fail<argument_error>("singular_tolerance is ", options.singular_tolerance,
                                   "; it must be 0 or more");
    factors_ = a.layout() == order::column_major ? std::move(a) : dense_matrix<T>(a.view());
    pivots_.resize(size());
    if (options.method == lu_method::dataflow) {
      graph_ = detail::lu_graph(size(), std::min(options.panel, size()),
                                detail::product_parts(size(), size() / 8, size(), threads_));
    }
    factor();
  }

  /// Factors another matrix of the same order, in the same memory. If that throws, no factors are left.
  template <dense_operand A>
  void update(const A& a) {
    if (a.rows() != size() || a.cols() != size()) {
      detail::fail<argument_error>("cannot update the factors of a ", detail::shape_text(size(), size()),
                                   " matrix from a ", detail::shape_text(a.rows(), a.cols()), " one");
    }
    factored_ = false;
    detail::copy_dense(detail::read_only(a), factors_.view());
    factor();
  }

  [[nodiscard]] std::size_t size() const { return factors_.rows(); }
  [[nodiscard]] bool is_singular() const { return lost_pivot().has_value(); }

  /// U, with L below it and without L's unit diagonal. Step k exchanged rows k and `pivots()[k]`.
  [[nodiscard]] dense_view<const T> factors() const { return factors_; }
  [[nodiscard]] std::span<const local_index> pivots() const { return pivots_; }

  /// Solves A X = B. B and X may be the same matrix.
  template <dense_of<T> B>
  void solve(const B& b, dense_view<T> x) const {
    detail::require_factors(size(), size(), x.rows(), x.cols());
    if (b.rows() != x.rows() || b.cols() != x.cols()) {
      detail::fail<argument_error>("B is ", detail::shape_text(b.rows(), b.cols()), ", but X is ",
                                   detail::shape_text(x.rows(), x.cols()));
    }
    if (const auto step = lost_pivot())
      detail::fail<numeric_error>("the matrix is singular to working precision: column ", *step,
                                  " has no pivot");
    take(detail::read_only(b), x);
    detail::for_each_share(x.cols(),
                           std::min(x.cols(), detail::product_parts(size(), size(), x.cols(), threads_)),
                           [&](std::size_t, index_range cols) {
                             [[maybe_unused]] const detail::blas_threads alone(1);
                             const dense_view<T> some = x.block({0, size()}, cols);
                             detail::exchange_rows<T>(some, pivots_, {0, size()});
                             detail::solve_triangle(factors(), true, some);
                             detail::solve_triangle(factors(), false, some);
                           });
  }

  /// Solves A x = b. b and x may be the same vector.
  template <vector_of<T> B, output_vector_of<T> X>
  void solve(const B& b, X&& x) const {
    const serial_space home(size(), 1);
    solve(column_major(detail::checked_part(home, b, "b", "the matrix"), size(), 1),
          column_major(detail::checked_part(home, x, "x", "the matrix"), size(), 1));
  }

  /// The same, under the name that makes it a preconditioner.
  void apply(std::span<const T> r, std::span<T> z) const { solve(r, z); }

  /// It overflows or underflows only if the true value does, which is soon: see `log_determinant`.
  [[nodiscard]] T determinant() const {
    if (is_singular()) return T(0);
    T fraction(1);
    long exponent = 0;
    for (std::size_t k = 0; k < size(); ++k)
      fraction = without_exponent(fraction * without_exponent(signed_pivot(k), exponent), exponent);
    return scaled(fraction, exponent);
  }

  [[nodiscard]] signed_logarithm<T> log_determinant() const {
    using logarithm = decltype(signed_logarithm<T>::logarithm);
    if (is_singular()) return {T(0), -std::numeric_limits<logarithm>::infinity()};
    const auto unit = [](const T& value) -> T { return value / detail::magnitude(value); };
    T sign(1);
    long double sum = 0;
    for (std::size_t k = 0; k < size(); ++k) {
      sign = sign * unit(signed_pivot(k));
      sum += std::log(detail::convert<long double>(detail::magnitude(signed_pivot(k))));
    }
    return {unit(sign), static_cast<logarithm>(sum)};
  }

 private:
  template <class A>
  static const A& square(const A& a) {
    detail::require_square(a.rows(), a.cols(), "LU");
    return a;
  }

  void factor() {
    graph_.run(factors_.view(), pivots_);
    if constexpr (detail::lapack_number<T>) {
      if (options_.method == lu_method::lapack && size() != 0) {
        const detail::blas_threads limit(threads_);
        detail::lapack_factor(factors_.view(), pivots_);
      }
    }
    lost_pivot_ = detail::pivot_check<T>(factors_, options_.singular_tolerance).lost_pivot(graph_.threads());
    factored_ = true;
  }

  [[nodiscard]] std::optional<std::size_t> lost_pivot() const {
    if (!factored_) detail::fail<argument_error>("there are no factors, since the last update failed");
    return lost_pivot_;
  }

  template <class Stored>
  static void take(dense_view<const Stored> b, dense_view<T> x) {
    if constexpr (std::same_as<Stored, T>) {
      if (detail::require_same_or_apart<T>(b, x)) return;
    }
    detail::copy_dense(b, x);
  }

  [[nodiscard]] T signed_pivot(std::size_t k) const {
    return pivots_[k] == k ? factors_(k, k) : -factors_(k, k);
  }

  // A user's type has no exponent that could be taken apart.
  static T scaled(const T& value, [[maybe_unused]] long exponent) {
    if constexpr (!std::floating_point<real_t<T>>) {
      return value;
    } else if constexpr (complex_number<T>) {
      return {std::scalbln(value.real(), exponent), std::scalbln(value.imag(), exponent)};
    } else {
      return std::scalbln(value, exponent);
    }
  }
  static T without_exponent(const T& value, long& total) {
    long exponent = 0;
    if constexpr (std::floating_point<real_t<T>>) exponent = std::ilogb(std::abs(value));
    total += exponent;
    return scaled(value, -exponent);
  }

  lu_options options_;
  std::size_t threads_;
  dense_matrix<T> factors_;
  std::vector<local_index> pivots_;
  detail::lu_graph graph_;
  std::optional<std::size_t> lost_pivot_;
  bool factored_ = false;
};

/// Factors a dense matrix or view in its compute precision. A `dense_matrix` that is moved in gives its
/// memory.
template <dense_operand A>
dense_lu<dense_value_t<A>> lu(A&& a, const lu_options& options = {}) {
  return dense_lu<dense_value_t<A>>(std::forward<A>(a), options);
}

/// The determinant of a dense matrix or view, which is 0 if that is singular.
template <dense_operand A>
dense_value_t<A> determinant(A&& a, const lu_options& options = {}) {
  return lu(std::forward<A>(a), options).determinant();
}

/// The same as a sign and a logarithm, which do not overflow.
template <dense_operand A>
signed_logarithm<dense_value_t<A>> log_determinant(A&& a, const lu_options& options = {}) {
  return lu(std::forward<A>(a), options).log_determinant();
}

}  // namespace lacuna::inline LACUNA_ABI
