// Anything that multiplies a vector, and the checked products that users call.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <lacuna/core/product.hpp>
#include <lacuna/core/vectors.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A map from vectors in `domain_space()` to vectors in `range_space()`. `apply` runs a `product` on
/// local elements, unchecked, and calls its hook with parts below the range's thread count.
template <class A>
concept linear_operator = number<typename A::value_type> &&
                          requires(const A& a, const product<typename A::value_type>& p, chunk_hook done) {
                            requires space<std::remove_cvref_t<decltype(a.domain_space())>>;
                            requires space<std::remove_cvref_t<decltype(a.range_space())>>;
                            a.apply(p, done);
                          };

/// An operator that can also apply its transpose, or with `conjugated` its conjugate transpose.
template <class A>
concept transposable_operator =
    linear_operator<A> && requires(const A& a, const product<typename A::value_type>& p, bool conjugated) {
      a.apply_transposed(p, conjugated);
    };

/// The element type of the vectors that an operator works on.
template <linear_operator A>
using value_t = typename A::value_type;

/// The type of an operator's spaces.
template <linear_operator A>
using space_t = std::remove_cvref_t<decltype(std::declval<const A&>().range_space())>;

namespace detail {

/// Throws unless an operator maps a space to itself. `purpose` starts the message.
template <class A>
void require_square(const A& a, std::string_view purpose) {
  require_square(a.range_space().global_size(), a.domain_space().global_size(), purpose);
  a.range_space().require_same(a.domain_space(), "the matrix's domain", purpose);
}

/// The same, for the matrix of a preconditioner on `home`.
template <space Space, class A>
void require_square_on(const Space& home, const A& a, std::string_view purpose) {
  require_square(a, purpose);
  home.require_same(a.range_space(), "the matrix's diagonal", "the preconditioner");
}

/// Runs several products one after another.
template <class A, number T>
void apply_in_turn(const A& a, std::span<const product<T>> all, batch_hook done) {
  for (std::size_t k = 0; k < all.size(); ++k) {
    const auto own = [&](std::size_t part, index_range rows) { done(k, part, rows); };
    a.apply(all[k], done ? chunk_hook(own) : chunk_hook());
  }
}

[[noreturn]] inline void fail_to_transpose() {
  fail<argument_error>("this operator cannot multiply by its transpose");
}

/// `a.apply_transposed`, or an error if it has none.
template <linear_operator A>
void apply_transposed(const A& a, const product<value_t<A>>& p, bool conjugated) {
  if constexpr (transposable_operator<A>) {
    a.apply_transposed(p, conjugated);
  } else {
    fail_to_transpose();
  }
}

/// Throws unless there is an output for each input, and no output shares memory with another vector.
template <vector_list Ins, vector_list Outs>
void require_paired(const Ins& ins, const Outs& outs, std::string_view names) {
  if (std::ranges::size(ins) != std::ranges::size(outs)) {
    fail<argument_error>(names, " come in pairs, but there are ", std::ranges::size(ins), " and ",
                         std::ranges::size(outs));
  }
  for (auto out = std::ranges::begin(outs); out != std::ranges::end(outs); ++out) {
    for (const auto& in : ins) require_apart(in, *out, names);
    for (auto other = std::ranges::begin(outs); other != out; ++other)
      require_apart(*other, *out, "two of the results");
  }
}

/// y = alpha A x + beta y, once the vectors are known to suit A.
template <linear_operator A, any_vector X, any_vector Y>
product<value_t<A>> checked_product(const value_t<A>& alpha, const A& a, const X& x, const value_t<A>& beta,
                                    Y&& y) {
  const auto in = checked_part(a.domain_space(), x, "x", "the matrix");
  const auto out = checked_part(a.range_space(), y, "y", "the matrix");
  require_apart(x, y, "x and y");
  return {alpha, in.data(), beta, out.data(), out.data()};
}

}  // namespace detail

/// y = alpha A x + beta y. With beta = 0, y is not read.
template <linear_operator A, vector_of<value_t<A>> X, output_vector_of<value_t<A>> Y>
void multiply(const value_t<A>& alpha, const A& a, const X& x, const value_t<A>& beta, Y&& y) {
  a.apply(detail::checked_product(alpha, a, x, beta, y), {});
}

/// y = A x.
template <linear_operator A, vector_of<value_t<A>> X, output_vector_of<value_t<A>> Y>
void multiply(const A& a, const X& x, Y&& y) {
  multiply(value_t<A>(1), a, x, value_t<A>(0), y);
}

/// y = A x for each of several x, in one pass over the matrix if it has an `apply_each` for that.
template <linear_operator A, vector_list Xs, vector_list Ys>
  requires vector_of<std::ranges::range_value_t<Xs>, value_t<A>> &&
           output_vector_of<std::ranges::range_reference_t<Ys>, value_t<A>>
void multiply(const A& a, const Xs& xs, Ys&& ys) {
  detail::require_paired(xs, ys, "x and y");
  std::vector<product<value_t<A>>> all;
  all.reserve(std::ranges::size(xs));
  auto x = std::ranges::begin(xs);
  for (auto& y : ys) {
    all.emplace_back(detail::checked_part(a.domain_space(), *x++, "x", "the matrix").data(),
                     detail::checked_part(a.range_space(), y, "y", "the matrix").data());
  }
  if constexpr (requires { a.apply_each(all, {}); }) {
    a.apply_each(all, {});
  } else {
    detail::apply_in_turn<A, value_t<A>>(a, all, {});
  }
}

/// y = A x + b, in one pass. b may be y.
template <linear_operator A, vector_of<value_t<A>> X, vector_of<value_t<A>> B, output_vector_of<value_t<A>> Y>
void multiply_add(const A& a, const X& x, const B& b, Y&& y) {
  const auto in = detail::checked_part(a.domain_space(), x, "x", "the matrix");
  const auto added = detail::checked_part(a.range_space(), b, "b", "the matrix");
  const auto out = detail::checked_part(a.range_space(), y, "y", "the matrix");
  detail::require_apart(x, y, "x and y");
  detail::require_same_or_apart(b, y, "b and y");
  a.apply({value_t<A>(1), in.data(), value_t<A>(1), added.data(), out.data()}, {});
}

/// The transpose or conjugate transpose of an operator, which it refers to and does not copy.
template <transposable_operator A>
class transposed_operator {
 public:
  using value_type = value_t<A>;

  transposed_operator(const A& a, bool conjugated) : a_(&a), conjugated_(conjugated) {}

  [[nodiscard]] decltype(auto) domain_space() const { return a_->range_space(); }
  [[nodiscard]] decltype(auto) range_space() const { return a_->domain_space(); }

  void apply(const product<value_type>& p, chunk_hook done = {}) const {
    a_->apply_transposed(p, conjugated_);
    if (done) done(0, {0, range_space().size()});
  }

 private:
  const A* a_;
  bool conjugated_;
};

/// `multiply(transposed(A), x, y)` multiplies by the transpose, without forming it.
template <transposable_operator A>
transposed_operator<A> transposed(const A& a) {
  return {a, false};
}

/// `multiply(adjoint(A), x, y)` multiplies by the conjugate transpose, without forming it.
template <transposable_operator A>
transposed_operator<A> adjoint(const A& a) {
  return {a, true};
}

/// They refer to the operator, so a temporary one would dangle.
void transposed(const transposable_operator auto&& a) = delete;
void adjoint(const transposable_operator auto&& a) = delete;

}  // namespace lacuna::inline LACUNA_ABI
