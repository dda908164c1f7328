// The library's kernels as ready-made nodes. A node refers to its matrix and vectors, which must outlive
// the graph's runs. Only scalars make edges: order the nodes that share a vector with `after`.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <lacuna/core/linear_operator.hpp>
#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/dataflow/fork_join.hpp>
#include <lacuna/dataflow/operands.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// An operator whose product comes apart into the row ranges of its threads, as a sparse matrix's does.
template <class A>
concept multiplies_rows = requires(const A& a, const product<value_t<A>>& p) {
  a.stored().multiply(a.row_part(a.row_parts()), a.for_storage(p));
};

/// A dense matrix or view, whose nodes are those of dense/dense_nodes.hpp.
template <class A>
concept has_own_nodes = requires(const A& a) { a.view().layout(); };

/// A fork-join over `work(alpha, beta, part)`.
template <number T, class Alpha, class Beta, class Work>
dataflow::node<> add_scaled_parts(dataflow::graph& g, std::string name, const Alpha& alpha, const Beta& beta,
                                  std::size_t parts, const Work& work) {
  return with_scalar<T>(alpha, [&](auto a, const auto&... alpha_node) {
    return with_scalar<T>(beta, [&](auto b, const auto&... beta_node) {
      return dataflow::fork_join(
          g, std::move(name), parts, [=](std::size_t part, const auto&...) { work(a(), b(), part); },
          alpha_node..., beta_node...);
    });
  });
}

/// A node that is one call of `call(in, out)`.
template <class In, class Out, class Call>
dataflow::node<> add_call(dataflow::graph& g, std::string name, In&& in, Out&& out, Call call) {
  return g.add(std::move(name),
               [from = std::views::all(std::forward<In>(in)), to = std::views::all(std::forward<Out>(out)),
                call] { call(local_part(from), local_part(to)); });
}

}  // namespace detail

namespace dataflow {

/// y = A x. For a sparse matrix it is a fork-join over the rows of each of A's threads, with the same bits
/// as `multiply`; for any other operator of one process it is a single node.
template <linear_operator A, input_vector<value_t<A>> X, output_vector<value_t<A>> Y>
  requires std::same_as<space_t<A>, serial_space> && (!detail::has_own_nodes<A>)
node<> add_multiply(graph& g, std::string name, const A& a, X&& x, Y&& y) {
  const auto in = detail::hold_vector(std::forward<X>(x), a.domain_space().size(), "x");
  const auto out = detail::hold_vector(std::forward<Y>(y), a.range_space().size(), "y");
  const auto operands = [&a, in, out] {
    return detail::checked_product(value_t<A>(1), a, in(), value_t<A>(0), out());
  };
  operands();
  if constexpr (detail::multiplies_rows<A>) {
    // Another matrix may be assigned to A between runs, and have more parts or fewer.
    const std::size_t nodes = std::max<std::size_t>(a.row_parts(), 1);
    return fork_join(g, std::move(name), nodes, [&a, operands, nodes](std::size_t first) {
      const auto p = a.for_storage(operands());
      for (std::size_t part = first; part < a.row_parts(); part += nodes)
        a.stored().multiply(a.row_part(part), p);
    });
  } else {
    return g.add(std::move(name), [&a, operands] { a.apply(operands(), {}); });
  }
}

/// y = alpha x + beta y, as a fork-join. With beta = 0, y is not read.
template <plain_vector X, scalar_source<element_t<X>> Alpha, scalar_source<element_t<X>> Beta,
          output_vector<element_t<X>> Y>
  requires input_vector<X, element_t<X>>
node<> add_axpby(graph& g, std::string name, const Alpha& alpha, X&& x, const Beta& beta, Y&& y) {
  using T = element_t<X>;
  const std::size_t size = std::ranges::size(x);
  const std::size_t parts = detail::parts_for(size, g.threads());
  const auto in = detail::hold_vector(std::forward<X>(x), size, "x");
  const auto out = detail::hold_vector(std::forward<Y>(y), size, "y");
  return detail::add_scaled_parts<T>(
      g, std::move(name), alpha, beta, parts, [=](const T& times, const T& plus, std::size_t part) {
        const index_range share = even_part(size, parts, part);
        axpby(times, detail::on_one_thread(in(), share), plus, detail::on_one_thread(out(), share));
      });
}

/// y += alpha x.
template <plain_vector X, scalar_source<element_t<X>> Alpha, output_vector<element_t<X>> Y>
  requires input_vector<X, element_t<X>>
node<> add_axpy(graph& g, std::string name, const Alpha& alpha, X&& x, Y&& y) {
  return add_axpby(g, std::move(name), alpha, std::forward<X>(x), element_t<X>(1), std::forward<Y>(y));
}

/// The sum of conj(x_i) y_i, as a fork-join.
template <plain_vector X, input_vector<element_t<X>> Y>
  requires input_vector<X, element_t<X>>
node<element_t<X>> add_dot(graph& g, std::string name, X&& x, Y&& y) {
  const std::size_t size = std::ranges::size(x);
  const std::size_t parts = detail::parts_for(size, g.threads());
  const auto work = [size, parts, left = detail::hold_vector(std::forward<X>(x), size, "x"),
                     right = detail::hold_vector(std::forward<Y>(y), size, "y")](std::size_t part) {
    const index_range share = even_part(size, parts, part);
    return dot(detail::on_one_thread(left(), share), detail::on_one_thread(right(), share));
  };
  return fork_reduce(g, std::move(name), parts, work, element_t<X>(0), std::plus<>{}).pinned();
}

/// The Euclidean length, as a fork-join, even where the squares overflow or underflow.
template <plain_vector X>
  requires input_vector<X, element_t<X>>
node<real_t<element_t<X>>> add_norm2(graph& g, std::string name, X&& x) {
  graph inner(g.threads());
  const auto all = detail::hold_vector(x, std::ranges::size(x), "x");
  const auto root = [all](const element_t<X>& square) {
    return detail::norm_from_square<element_t<X>>(serial_space(all().size(), 1), all().data(),
                                                  detail::real(square));
  };
  const auto length = inner.add("root", root, add_dot(inner, "square", x, x));
  return g.nest(std::move(name), std::move(inner), length).pinned();
}

/// `solver.solve(b, x)` as one node, for a `triangular` or the like.
template <class Solver, plain_vector B, output_vector<element_t<B>> X>
  requires input_vector<B, element_t<B>> &&
           requires(const Solver& solver, B& b, X& x) { solver.solve(local_part(b), local_part(x)); }
node<> add_solve(graph& g, std::string name, const Solver& solver, B&& b, X&& x) {
  return detail::add_call(g, std::move(name), std::forward<B>(b), std::forward<X>(x),
                          [&solver](auto in, auto out) { solver.solve(in, out); });
}

/// `m.apply(r, z)` as one node, for any preconditioner.
template <class M, plain_vector R, output_vector<element_t<R>> Z>
  requires input_vector<R, element_t<R>> &&
           requires(const M& m, R& r, Z& z) { m.apply(local_part(r), local_part(z)); }
node<> add_apply(graph& g, std::string name, const M& m, R&& r, Z&& z) {
  return detail::add_call(g, std::move(name), std::forward<R>(r), std::forward<Z>(z),
                          [&m](auto in, auto out) { m.apply(in, out); });
}

/// A temporary operator would dangle.
template <class A>
void add_multiply(graph&, std::string, const A&&, auto&&, auto&&) = delete;
template <class Solver>
void add_solve(graph&, std::string, const Solver&&, auto&&, auto&&) = delete;
template <class M>
void add_apply(graph&, std::string, const M&&, auto&&, auto&&) = delete;

}  // namespace dataflow
}  // namespace lacuna::inline LACUNA_ABI
