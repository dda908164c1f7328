// An operator with its type erased, so that a method is compiled once for each number type and space.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include <lacuna/core/held_failure.hpp>
#include <lacuna/core/linear_operator.hpp>
#include <lacuna/core/vector_kernels.hpp>
#include <lacuna/core/workspace.hpp>
#include <lacuna/krylov/erased_preconditioner.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// What a solve asks of its operator.
template <number T, space Space>
class operator_ref {
 public:
  Space domain;
  Space range;
  /// What the operator, the preconditioner or the callback threw, for the end of the solve.
  mutable held_failure failure;

  operator_ref(Space from, Space to) : domain(std::move(from)), range(std::move(to)) {}
  operator_ref(const operator_ref&) = delete;
  operator_ref& operator=(const operator_ref&) = delete;
  virtual ~operator_ref() = default;

  /// Set-up: takes the scratch that `residual` needs.
  virtual void prepare(workspace::lease& memory) = 0;

  virtual void apply(const product<T>& p, chunk_hook done) const = 0;
  virtual void apply_each(std::span<const product<T>> all, batch_hook done) const = 0;
  virtual void apply_adjoint(const product<T>& p) const = 0;

  /// r = b - A x, as well as the operator can compute it.
  virtual void residual(const T* b, const T* x, T* r) const = 0;
  [[nodiscard]] virtual real_t<T> residual_epsilon() const = 0;

  /// Runs a step that sets `out`. If it throws on one of several ranks, `out` becomes NaN, which ends the
  /// solve on all at their next sum. Returns false then.
  template <class Step>
  bool guard(const Space& home, T* out, const Step& step) const {
    if constexpr (across_ranks<Space>) {
      if (failure.attempt(step)) return true;
      std::fill_n(out, home.size(), convert<T>(std::nan("")));
      return false;
    } else {
      step();
      return true;
    }
  }
};

/// The operators that iterations and residuals use.
template <linear_operator A>
const auto& working_part(const A& a) {
  if constexpr (requires { a.approximation(); }) {
    return a.approximation();
  } else {
    return a;
  }
}
template <linear_operator A>
const auto& exact_part(const A& a) {
  if constexpr (requires { a.approximation(); }) {
    return a.exact();
  } else {
    return a;
  }
}

template <linear_operator A, solver_needs Needs>
class operator_ref_to final : public operator_ref<value_t<A>, space_t<A>> {
  using T = value_t<A>;
  using wide = value_t<std::remove_cvref_t<decltype(exact_part(std::declval<A>()))>>;

 public:
  explicit operator_ref_to(const A& a)
      : operator_ref<T, space_t<A>>(a.domain_space(), a.range_space()), a_(&a) {}

  void prepare(workspace::lease& memory) override {
    if constexpr (!std::same_as<wide, T>) {
      wide_x_ = memory.take<wide>(this->domain.size());
      wide_r_ = memory.take<wide>(this->range.size());
    }
  }

  void apply(const product<T>& p, chunk_hook done) const override {
    if (!this->guard(this->range, p.y(), [&] { working_part(*a_).apply(p, done); }) && done)
      done(0, {0, this->range.size()});
  }

  void apply_each(std::span<const product<T>> all, batch_hook done) const override {
    if constexpr (Needs.several && requires { working_part(*a_).apply_each(all, done); }) {
      if (this->guard(this->range, all[0].y(), [&] { working_part(*a_).apply_each(all, done); })) return;
      for (std::size_t k = 0; k < all.size(); ++k) {
        if (k != 0) std::copy_n(all[0].y(), this->range.size(), all[k].y());
        if (done) done(k, 0, {0, this->range.size()});
      }
    } else if constexpr (Needs.several) {
      apply_in_turn(*this, all, done);
    }
  }

  void apply_adjoint(const product<T>& p) const override {
    if constexpr (Needs.adjoint)
      this->guard(this->domain, p.y(), [&] { apply_transposed(working_part(*a_), p, true); });
  }

  void residual(const T* b, const T* x, T* r) const override {
    if constexpr (std::same_as<wide, T>) {
      this->guard(this->range, r, [&] { subtract(b, x, r); });
    } else {
      convert_all(this->domain, x, wide_x_);
      convert_all(this->range, b, wide_r_);
      if (this->guard(this->range, r, [&] { subtract(wide_r_, wide_x_, wide_r_); }))
        convert_all(this->range, wide_r_, r);
    }
  }

  [[nodiscard]] real_t<T> residual_epsilon() const override {
    return convert<real_t<T>>(std::numeric_limits<real_t<wide>>::epsilon());
  }

 private:
  void subtract(const wide* b, const wide* x, wide* r) const {
    exact_part(*a_).apply(
        product<wide>(wide(-1), x, wide(1), b, r).with_full_ghosts().reproducibly(this->range.is_exact()),
        {});
  }

  template <class From, class To>
  static void convert_all(const space_t<A>& home, const From* from, To* to) {
    for_each_chunk(home.size(), home.threads(), [=](std::size_t, index_range chunk) {
      for (std::size_t i = chunk.first; i < chunk.last; ++i) to[i] = convert<To>(from[i]);
    });
  }

  const A* a_;
  wide* wide_x_ = nullptr;
  wide* wide_r_ = nullptr;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
