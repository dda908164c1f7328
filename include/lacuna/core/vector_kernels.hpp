// Vector arithmetic, for plain and distributed vectors alike.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>

#include <lacuna/core/exact_sum.hpp>
#include <lacuna/core/lanes.hpp>
#include <lacuna/core/vectors.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A number between -1 and 1 that seems unrelated to those of other indices.
constexpr double scrambled(std::size_t index) {
  return static_cast<double>((index + 1) * (index + 1) * 0x9e37'79b9'7f4a'7c15 >> 48U) / 0x8000 - 1;
}

/// Rows in a piece of vector work that is meant to stay in the nearest cache.
inline constexpr std::size_t chunk_rows = 1024;

/// Runs `step(lanes)` over `size` elements on up to `threads` threads.
template <number T, class Step>
void for_each_element(std::size_t size, std::size_t threads, const Step& step) {
  for_each_share(size, parts_for(size, threads),
                 [&](std::size_t, index_range share) { for_each_lanes<T>(share, step); });
}

/// Calls `work(part, chunk)` on the chunks of `size` elements, on up to `threads` threads.
inline void for_each_chunk(std::size_t size, std::size_t threads,
                           function_ref<void(std::size_t, index_range)> work) {
  const std::size_t parts = parts_for(size, threads);
  for_each_part(parts, [=](std::size_t part) {
    for_each_piece(even_part(size, parts, part), chunk_rows, [&](index_range chunk) { work(part, chunk); });
  });
}

/// Folds `of(chunk)` over `size` elements with `join`, in an order that only `threads` can change.
template <number T>
T fold_chunks(std::size_t size, std::size_t threads, function_ref<T(index_range)> of,
              T (*join)(const T&, const T&)) {
  const std::size_t parts = parts_for(size, threads);
  std::array<T, max_threads> partial;
  partial[0] = T(0);  // g++ cannot see that there is always a first part, and would warn
  for_each_share(size, parts, [&](std::size_t part, index_range share) {
    T value(0);
    for_each_piece(share, 4 * chunk_rows, [&](index_range chunk) { value = join(value, of(chunk)); });
    partial[part] = value;
  });
  for (std::size_t part = 1; part < parts; ++part) partial[0] = join(partial[0], partial[part]);
  return partial[0];
}

/// Whether a space asks for exact sums. Throws if it does and `T` has none.
template <number T, space Space>
bool sums_exactly(const Space& home) {
  if (home.is_exact() && !exactly_summable<T>)
    fail<argument_error>("reduce::reproducible needs float, double or long double, real or complex");
  return home.is_exact();
}

/// A sum over a whole space. `rounded(chunk)` gives a chunk's share, and `exact(sum, indices)` adds the same
/// terms to an `exact_sum`.
template <number T, space Space, class Exact>
T sum_over(const Space& home, function_ref<T(index_range)> rounded, const Exact& exact) {
  if (sums_exactly<T>(home)) {
    if constexpr (exactly_summable<T>) {
      exact_sum<T> all;
      std::mutex turn;
      for_each_share(home.size(), parts_for(home.size(), home.threads()),
                     [&](std::size_t, index_range share) {
                       exact_sum<T> own;
                       exact(own, share);
                       const std::scoped_lock lock(turn);
                       all.add(own);
                     });
      return all.total_over(home);
    }
  }
  T total =
      fold_chunks<T>(home.size(), home.threads(), rounded, [](const T& a, const T& b) -> T { return a + b; });
  home.sum(std::span(&total, 1));
  return total;
}

/// The sum of the real `term(i)` over a whole space.
template <number Real, space Space, class Term>
Real sum_terms(const Space& home, const Term& term) {
  const auto rounded = [&](index_range chunk) {
    Real sum(0);
    for (std::size_t i = chunk.first; i < chunk.last; ++i) sum += term(i);
    return sum;
  };
  return sum_over<Real>(home, rounded, [&](auto& sum, index_range some) { sum.add(some, term); });
}

/// The sum of conj(x_i) y_i over a whole space.
template <number T, space Space>
T sum_products(const Space& home, const T* x, const T* y) {
  return sum_over<T>(
      home, [=](index_range chunk) { return dot_over(chunk, x, y); },
      [=](auto& sum, index_range some) { sum.add_products(some, x, y); });
}

/// The space of `x`, under the policy `Reduce` unless that is void.
template <class Reduce, any_vector X>
decltype(auto) reducing_space(const X& x) {
  if constexpr (std::is_void_v<Reduce>) {
    return space_of(x);
  } else {
    return space_of(x).template with_reduction<Reduce>();
  }
}

/// The larger of two sizes; NaN if either is.
template <number Real>
Real larger(const Real& a, const Real& b) {
  return a < b || b != b ? b : a;  // NOLINT(misc-redundant-expression)
}

template <number T, space Space>
real_t<T> largest_in(const Space& home, const T* x) {
  using real = real_t<T>;
  const auto of = [x](index_range chunk) {
    real most(0);
    for (std::size_t i = chunk.first; i < chunk.last; ++i) most = larger(most, magnitude(x[i]));
    return most;
  };
  real most = fold_chunks<real>(home.size(), home.threads(), of, larger<real>);
  home.max(std::span(&most, 1));
  return most;
}

/// Whether a sum of squares lost nothing to overflow or underflow.
template <number Real>
bool is_safe_square(const Real& sum) {
  if constexpr (std::floating_point<Real>) {
    return is_finite(sum) && sum > std::numeric_limits<Real>::min() / std::numeric_limits<Real>::epsilon();
  } else {
    return is_finite(sum) && Real(0) < sum;
  }
}

/// The 2-norm of `x`, whose sum of squares is known. Sums again with scaling if that left the type's range.
template <number T, space Space>
real_t<T> norm_from_square(const Space& home, const T* x, const real_t<T>& square) {
  using real = real_t<T>;
  if (is_safe_square(square)) return square_root(square);
  const real most = largest_in(home, x);
  if (most == real(0) || !is_finite(most)) return most;
  return most * square_root(sum_terms<real>(home, [&](std::size_t i) {
           const real ratio = magnitude(x[i]) / most;
           return ratio * ratio;
         }));
}

}  // namespace detail

/// x_i = value.
template <any_vector X>
  requires output_vector_of<X, element_t<X>>
void fill(X&& x, const element_t<X>& value) {
  const auto all = local_part(x);
  detail::for_each_share(
      all.size(), detail::parts_for(all.size(), space_of(x).threads()),
      [&](std::size_t, index_range share) { std::fill_n(all.data() + share.first, share.size(), value); });
}

/// x = alpha x.
template <any_vector X>
  requires output_vector_of<X, element_t<X>>
void scale(const element_t<X>& alpha, X&& x) {
  const auto& home = space_of(x);
  const detail::vector_ref v{local_part(x).data()};
  detail::for_each_element<element_t<X>>(home.size(), home.threads(), [=](auto i) { v[i] = alpha * v[i]; });
}

/// y = alpha x + beta y. With beta = 0, y is not read.
template <any_vector X, output_vector_of<element_t<X>> Y>
void axpby(const element_t<X>& alpha, const X& x, const element_t<X>& beta, Y&& y) {
  using T = element_t<X>;
  const auto& home = space_of(x);
  const detail::vector_ref<const T> in{local_part(x).data()};
  const detail::vector_ref out{detail::checked_part(home, y, "y", "x").data()};
  const bool overwrite = beta == T(0);
  detail::for_each_element<T>(home.size(), home.threads(), [=](auto i) {
    out[i] = overwrite ? alpha * in[i] : alpha * in[i] + beta * out[i];
  });
}

/// y += alpha x.
template <any_vector X, output_vector_of<element_t<X>> Y>
void axpy(const element_t<X>& alpha, const X& x, Y&& y) {
  axpby(alpha, x, element_t<X>(1), y);
}

/// The sum of conj(x_i) y_i. It follows the reduction policy of x's space, or one that is named, as in
/// `dot<reduce::reproducible>(x, y)`. So do the norms.
template <class Reduce = void, any_vector X, vector_of<element_t<X>> Y>
element_t<X> dot(const X& x, const Y& y) {
  const auto& home = detail::reducing_space<Reduce>(x);
  return detail::sum_products<element_t<X>>(home, local_part(x).data(),
                                            detail::checked_part(home, y, "y", "x").data());
}

/// The sum of |x_i|.
template <class Reduce = void, any_vector X>
real_t<element_t<X>> norm1(const X& x) {
  return detail::sum_terms<real_t<element_t<X>>>(
      detail::reducing_space<Reduce>(x),
      [all = local_part(x).data()](std::size_t i) { return detail::magnitude(all[i]); });
}

/// The Euclidean length, even where the squares overflow or underflow.
template <class Reduce = void, any_vector X>
real_t<element_t<X>> norm2(const X& x) {
  return detail::norm_from_square<element_t<X>>(detail::reducing_space<Reduce>(x), local_part(x).data(),
                                                detail::real(dot<Reduce>(x, x)));
}

/// The largest |x_i|, or NaN if any is.
template <any_vector X>
real_t<element_t<X>> norm_inf(const X& x) {
  return detail::largest_in<element_t<X>>(space_of(x), local_part(x).data());
}

}  // namespace lacuna::inline LACUNA_ABI
