// What all solvers share: the checks, the true residual, scaling, restarts and the result.
//
// A method only runs cycles. Each solves A d = r from d = 0 for a residual scaled to about 1, and x takes
// the correction if it is finite. So no method can claim a convergence, or spoil x, on its own.
#pragma once

#include <chrono>
#include <optional>

#include <lacuna/core/linear_operator.hpp>
#include <lacuna/krylov/monitor.hpp>
#include <lacuna/krylov/system.hpp>

namespace lacuna::inline LACUNA_ABI {

/// `m.apply(r, z)` sets z to an approximate solution of A z = r. Solvers pass spans of the local elements.
template <class M, class T>
concept preconditioner = requires(const M& m, std::span<const T> r, std::span<T> z) { m.apply(r, z); };

/// The preconditioner that does nothing. Solvers skip it altogether.
struct identity {
  template <any_vector R, output_vector_of<element_t<R>> Z>
  static void apply(const R& r, Z&& z) {
    axpby(element_t<R>(1), r, element_t<R>(0), z);
  }
};

/// An operator that is `exact`, but lets a solver iterate on a cheaper `approximate` one, such as the same
/// matrix in a narrower precision. Residuals and convergence are those of `exact`. It refers to both.
template <linear_operator Exact, linear_operator Approximate>
  requires std::same_as<value_t<Exact>, value_t<Approximate>> &&
           std::same_as<space_t<Exact>, space_t<Approximate>>
class approximated {
 public:
  using value_type = value_t<Exact>;

  approximated(const Exact& exact, const Approximate& approximate)
      : exact_(&exact), approximate_(&approximate) {
    domain_space().require_same(approximate.domain_space(), "the approximation's domain", "the exact matrix");
    range_space().require_same(approximate.range_space(), "the approximation's range", "the exact matrix");
  }
  approximated(const Exact&&, const Approximate&) = delete;
  approximated(const Exact&, const Approximate&&) = delete;

  [[nodiscard]] decltype(auto) domain_space() const { return exact_->domain_space(); }
  /// That of the one with more threads, as a solver keeps a partial sum for each.
  [[nodiscard]] decltype(auto) range_space() const {
    const bool wider = approximate_->range_space().threads() > exact_->range_space().threads();
    return wider ? approximate_->range_space() : exact_->range_space();
  }
  void apply(const product<value_type>& p, chunk_hook done = {}) const { exact_->apply(p, done); }
  [[nodiscard]] const Approximate& approximation() const { return *approximate_; }
  [[nodiscard]] decltype(auto) local() const
    requires requires(const Exact& exact) { exact.local(); }
  {
    return exact_->local();
  }

 private:
  const Exact* exact_;
  const Approximate* approximate_;
};

namespace detail {

class stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The loop of cycles for one solve of A x = b.
template <class System>
class cycles {
  using T = typename System::value_type;
  using real_type = real_t<T>;
  using vec = typename System::vec;

 public:
  /// Solves A d = r from d = 0, and may overwrite r.
  using cycle_ref = function_ref<cycle_end(vec r, vec d, monitor<real_type>&)>;

  cycles(System& system, typename System::operator_ref exact, const T* b, T* x)
      : s_(&system),
        exact_(exact),
        b_{const_cast<T*>(b)},
        x_{x},
        r_(system.new_vector()),
        d_(system.new_vector()) {
    system.reserve_sums(4);
  }

  result run(cycle_ref cycle, const solve_options& options) {
    const real_type b_norm = norm(b_);
    const real_type x_norm = norm(x_);
    // No first guess beats 0 when b is 0, and one that is not finite is no guess.
    const bool from_zero = x_norm == real_type(0) || !is_finite(x_norm) || b_norm == real_type(0);
    if (from_zero)
      s_->update([x = x_, r = r_, b = b_]<std::size_t N>(lanes<N> i) {
        x[i] = pack<T, N>{};
        r[i] = b[i];
      });
    monitor<real_type> watch(options, b_norm);
    // A 0 is 0 only if A is finite, so even x = 0 is not accepted without a product.
    real_type residual = from_zero && !watch.is_reached(b_norm) ? b_norm : true_residual();
    std::optional<status> end = is_finite(b_norm) ? watch.judge(residual, std::nullopt) : status::non_finite;
    while (!end) {
      std::optional<cycle_end> last = correct(cycle, residual, watch);
      residual = true_residual();
      if ((last == cycle_end::breakdown || last == cycle_end::non_finite) && rescale(residual)) last.reset();
      end = watch.judge(residual, last);
    }
    return {.status = *end,
            .iterations = watch.iterations(),
            .residual = convert<double>(residual),
            .relative_residual = residual == real_type(0) ? 0 : convert<double>(residual / b_norm)};
  }

 private:
  real_type norm(vec v) { return s_->norm(v, s_->dot(v, v)); }

  real_type true_residual() {
    T square(0);
    s_->reduce(std::array{inner{r_, r_}}, {&square, 1}, [&](chunk_hook done) {
      exact_(product<T>(T(-1), x_.data, T(1), b_.data, r_.data).with_full_ghosts(), done);
    });
    return s_->norm(r_, square);
  }

  // A power of two whose inverse is finite too.
  static real_type scale_for(const real_type& size) {
    if constexpr (std::floating_point<real_type>)
      return power_of_two_near(std::max(size, std::numeric_limits<real_type>::min()));
    return power_of_two_near(size);
  }

  cycle_end correct(cycle_ref cycle, const real_type& residual, monitor<real_type>& watch) {
    const real_type scale = scale_for(residual);
    s_->update([r = r_, d = d_, factor = T(real_type(1) / scale)]<std::size_t N>(lanes<N> i) {
      r[i] = factor * r[i];
      d[i] = pack<T, N>{};
    });
    watch.begin_cycle(scale);
    const cycle_end end = cycle(r_, d_, watch);
    const auto [square] = s_->update([x = x_, d = d_, scale = T(scale),
                                      gain = s_->gain()](auto i) { d[i] = x[i] + scale * (gain * d[i]); },
                                     inner{d_, d_});
    if (!is_finite(s_->norm(d_, square))) return cycle_end::non_finite;
    s_->update([x = x_, d = d_](auto i) { x[i] = d[i]; });
    return end;
  }

  // After a first failure, measures how much A M^-1 stretches a vector. If that is so far from 1 that
  // squares may have left the number's range, scales A and returns true.
  bool rescale(const real_type& residual) {
    if (std::exchange(measured_, true) || !is_finite(residual) || residual == real_type(0)) return false;
    s_->update([r = r_, factor = T(real_type(1) / scale_for(residual))](auto i) { r[i] = factor * r[i]; });
    const vec z = s_->precondition(r_, d_);
    const vec stretched = z.data == r_.data ? d_ : r_;
    const auto [square] = s_->multiply(z, stretched, inner{stretched, stretched});
    const real_type stretch = s_->norm(stretched, square);
    true_residual();
    const bool extreme = is_finite(stretch) && stretch != real_type(0) &&
                         !is_safe_square(stretch * stretch * stretch * stretch);
    if (extreme) s_->set_gain(T(real_type(1) / scale_for(stretch)));
    return extreme;
  }

  System* s_;
  typename System::operator_ref exact_;
  vec b_;  // never written
  vec x_;
  vec r_;
  vec d_;
  bool measured_ = false;
};

template <template <class> class Method, class System, class T>
result run_method(System system, typename System::operator_ref exact, const T* b, T* x,
                  const solve_options& options) {
  const stopwatch clock;
  std::optional<cycles<System>> loop;
  std::optional<Method<System>> method;
  system.home().agree([&] {
    require_valid(options);
    loop.emplace(system, exact, b, x);
    method.emplace(system, options);
  });
  require_same_everywhere(system.home(), options);
  result outcome =
      loop->run([&](auto r, auto d, auto& watch) { return method->cycle(system, r, d, watch); }, options);
  outcome.method = Method<System>::name;
  outcome.solve_seconds = clock.seconds();
  return outcome;
}

/// Collective: the local elements of b and x, once they and the preconditioner are known to suit A.
template <linear_operator A, class B, class X, class M = identity>
auto checked_operands(const A& a, const B& b, X& x, std::string_view solver, const M& m = {}) {
  const auto& home = a.range_space();
  std::pair<std::span<const value_t<A>>, std::span<value_t<A>>> operands;
  home.agree([&] {
    require_square(a, solver);
    operands = {checked_part(home, b, "b", "the matrix"), checked_part(home, x, "x", "the matrix")};
    require_apart(b, x, "b and x");
    if constexpr (requires { home.require_same(m.space(), "", ""); }) {
      home.require_same(m.space(), "the preconditioner", "the matrix");
    }
  });
  return operands;
}

/// Runs `Method` on checked operands.
template <template <class> class Method, linear_operator A, class M>
result iterate(const A& a, std::pair<std::span<const value_t<A>>, std::span<value_t<A>>> operands, const M& m,
               const solve_options& options) {
  using T = value_t<A>;
  using system = krylov_system<T, space_t<A>>;
  const auto& home = a.range_space();
  const auto exact = [&](const product<T>& p, chunk_hook done) { a.apply(p, done); };
  const auto working = [&](const product<T>& p, chunk_hook done) {
    if constexpr (requires { a.approximation(); }) {
      a.approximation().apply(p, done);
    } else {
      a.apply(p, done);
    }
  };
  const auto precondition = [&](std::span<const T> r, std::span<T> z) { m.apply(r, z); };
  typename system::preconditioner_ref inverse;
  if constexpr (!std::same_as<M, identity>) inverse = precondition;
  return run_method<Method>(system(home, working, inverse), exact, operands.first.data(),
                            operands.second.data(), options);
}

/// The call that every solver has, with and without a preconditioner. x holds the first guess.
template <template <class> class Method>
struct solver {
  template <linear_operator A, vector_of<value_t<A>> B, output_vector_of<value_t<A>> X,
            preconditioner<value_t<A>> M>
  result operator()(const A& a, const B& b, X&& x, const M& m, const solve_options& options = {}) const {
    const auto name = Method<krylov_system<value_t<A>, space_t<A>>>::name;
    return iterate<Method>(a, checked_operands(a, b, x, name, m), m, options);
  }

  template <linear_operator A, vector_of<value_t<A>> B, output_vector_of<value_t<A>> X>
  result operator()(const A& a, const B& b, X&& x, const solve_options& options = {}) const {
    return (*this)(a, b, x, identity{}, options);
  }
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
