// Lambdas as operators and preconditioners.
#pragma once

#include <span>
#include <utility>

#include <lacuna/core/linear_operator.hpp>
#include <lacuna/core/vector_kernels.hpp>

namespace lacuna::inline LACUNA_ABI {

/// What a lambda gets across ranks: a vector that products and kernels take as a distributed one, and that
/// converts to the span of this rank's elements.
template <class T, space Space>
class placed_span {
 public:
  placed_span(const Space& home, T* elements) : home_(&home), elements_(elements) {}

  [[nodiscard]] const Space& space() const { return *home_; }
  [[nodiscard]] std::size_t first() const { return home_->first(); }
  [[nodiscard]] std::span<T> local() const { return {elements_, home_->size()}; }
  operator std::span<T>() const { return local(); }  // NOLINT(*-explicit-*): for lambdas that ask for spans

 private:
  const Space* home_;
  T* elements_;
};

/// Two lambdas: a map, and its conjugate transpose for `bicg` and `lsqr`.
template <class Forward, class Adjoint>
struct with_adjoint {
  Forward forward;
  Adjoint adjoint;

  with_adjoint(Forward map, Adjoint its_adjoint) : forward(std::move(map)), adjoint(std::move(its_adjoint)) {}

  template <class In, class Out>
    requires std::invocable<const Forward&, const In&, Out&>
  void operator()(const In& in, Out& out) const {
    forward(in, out);
  }
};

namespace detail {

template <class T, space Space>
auto lambda_operand(const Space& home, T* elements) {
  if constexpr (across_ranks<Space>) {
    return placed_span<T, Space>(home, elements);
  } else {
    return std::span<T>(elements, home.size());
  }
}

template <class T, class Space>
using lambda_operand_t = decltype(lambda_operand(std::declval<Space>(), std::declval<T*>()));

}  // namespace detail

/// `f(in, out)` sets `out` from `in`. They are spans in one process, and `placed_span`s across ranks.
template <class F, class T, class Space = serial_space>
concept vector_map = std::invocable<const F&, const detail::lambda_operand_t<const T, Space>&,
                                    detail::lambda_operand_t<T, Space>&>;

namespace detail {

template <class F>
concept has_adjoint_lambda = requires(const F& f) { f.adjoint; };

template <class F, number T, space Space>
void call_map(const F& f, const Space& from, const T* x, const Space& to, T* y) {
  const auto in = lambda_operand(from, x);
  auto out = lambda_operand(to, y);
  f(in, out);
}

/// Refers to a lambda. Its products must overwrite y, as those of solvers do.
template <class F, number T, space Space>
class lambda_operator {
 public:
  using value_type = T;

  lambda_operator(const F& f, Space domain, Space range)
      : f_(&f), domain_(std::move(domain)), range_(std::move(range)) {}

  [[nodiscard]] const Space& domain_space() const { return domain_; }
  [[nodiscard]] const Space& range_space() const { return range_; }

  void apply(const product<T>& p, chunk_hook done) const {
    call_map(*f_, domain_, p.x(), range_, p.y());
    finish(p, range_, done);
  }

  void apply_transposed(const product<T>& p, bool /*conjugated*/) const
    requires has_adjoint_lambda<F>
  {
    call_map(f_->adjoint, range_, p.x(), domain_, p.y());
    finish(p, domain_, {});
  }

 private:
  static void finish(const product<T>& p, const Space& home, chunk_hook done) {
    for_each_chunk(home.size(), home.threads(), [p, done](std::size_t part, index_range chunk) {
      for (std::size_t i = chunk.first; !p.is_plain() && i < chunk.last; ++i) p.set(i, p.y()[i]);
      if (done) done(part, chunk);
    });
  }

  const F* f_;
  Space domain_;
  Space range_;
};

/// Refers to a lambda.
template <class F, number T, space Space>
struct lambda_preconditioner {
  const F* f;
  Space home;

  void apply(std::span<const T> r, std::span<T> z) const { call_map(*f, home, r.data(), home, z.data()); }

  void apply_transposed(std::span<const T> r, std::span<T> z, bool /*conjugated*/) const
    requires has_adjoint_lambda<F>
  {
    call_map(f->adjoint, home, r.data(), home, z.data());
  }
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
