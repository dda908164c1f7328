// Dense products as dataflow graphs of row blocks. A node refers to its operands, as those of
// dataflow/kernels.hpp do.
#pragma once

#include <string>
#include <utility>

#include <lacuna/dataflow/kernels.hpp>
#include <lacuna/dense/dense_product.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace dataflow {

/// A dense operand that outlives the call: a named `dense_matrix`, or a view.
template <class A>
concept lasting_dense = dense_operand<A> && (std::is_lvalue_reference_v<A> ||
                                             std::is_trivially_copyable_v<std::remove_cvref_t<A>>);

}  // namespace dataflow

namespace detail {

/// Returns a callable that gives a view of `a`. A matrix is looked at anew in each run.
template <dataflow::lasting_dense A>
auto hold_dense(A&& a) {
  if constexpr (std::is_trivially_copyable_v<std::remove_cvref_t<A>>) {
    return [view = a] { return view; };
  } else {
    return [&a] { return a.view(); };
  }
}

}  // namespace detail

namespace dataflow {

/// y = alpha A x + beta y for a dense A, as a fork-join over row blocks, with the same bits as `multiply`.
template <lasting_dense A, class T = dense_value_t<A>, scalar_source<T> Alpha, input_vector<T> X,
          scalar_source<T> Beta, output_vector<T> Y>
node<> add_multiply(graph& g, std::string name, const Alpha& alpha, A&& a, X&& x, const Beta& beta, Y&& y) {
  const std::size_t parts = detail::parts_for(a.rows() * a.cols() / 2, g.threads());
  const auto in = detail::hold_vector(std::forward<X>(x), a.cols(), "x");
  const auto out = detail::hold_vector(std::forward<Y>(y), a.rows(), "y");
  const auto matrix = detail::hold_dense(std::forward<A>(a));
  detail::checked_product(T(1), matrix(), in(), T(0), out());
  return detail::add_scaled_parts<T>(
      g, std::move(name), alpha, beta, parts, [=](const T& times, const T& plus, std::size_t part) {
        matrix().apply_rows(detail::row_share(out().size(), parts, part),
                            detail::checked_product(times, matrix(), in(), plus, out()));
      });
}

/// C = alpha A B + beta C, as a fork-join over row blocks.
template <lasting_dense A, class T = dense_value_t<A>, scalar_source<T> Alpha, lasting_dense B,
          scalar_source<T> Beta, lasting_dense C>
  requires dense_of<B, T> && dense_output_of<C, T>
node<> add_multiply(graph& g, std::string name, const Alpha& alpha, A&& a, B&& b, const Beta& beta, C&& c) {
  detail::require_product(detail::read_only(a), detail::read_only(b), detail::bare_view(c));
  const std::size_t parts = detail::product_parts(a.rows(), a.cols(), b.cols(), g.threads());
  const auto work =
      [parts, left = detail::hold_dense(std::forward<A>(a)), right = detail::hold_dense(std::forward<B>(b)),
       result = detail::hold_dense(std::forward<C>(c))](const T& times, const T& plus, std::size_t part) {
        const auto out = detail::bare_view(result());
        detail::require_product(detail::read_only(left()), detail::read_only(right()), out);
        detail::multiply_tile(times, detail::read_only(left()), detail::read_only(right()), plus, out,
                              detail::row_share(out.rows(), parts, part), {0, out.cols()});
      };
  return detail::add_scaled_parts<T>(g, std::move(name), alpha, beta, parts, work);
}

/// y = A x or C = A B for a dense A.
template <lasting_dense A, class In, class Out>
node<> add_multiply(graph& g, std::string name, A&& a, In&& in, Out&& out) {
  using T = dense_value_t<A>;
  return add_multiply(g, std::move(name), T(1), std::forward<A>(a), std::forward<In>(in), T(0),
                      std::forward<Out>(out));
}

}  // namespace dataflow
}  // namespace lacuna::inline LACUNA_ABI
