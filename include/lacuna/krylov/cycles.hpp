// What all solvers share: the true residual, scaling, restarts and the status.
//
// A method only runs cycles, and x takes a cycle's correction if it is finite. So no method can claim a
// convergence, or spoil x, on its own.
#pragma once

#include <atomic>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>

#include <lacuna/krylov/method.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The local elements of one b and its x.
template <number T>
struct solve_operands {
  std::span<const T> b;
  std::span<T> x;
};

/// All that the right-hand sides of one call have in common.
template <number T, space Space>
struct solve_job {
  method_choice<krylov_system<T, Space>> method;
  operator_ref<T, Space>& a;
  preconditioner_ref<T> m;
  const solve_options& options;
};

/// The loop of cycles for one right-hand side.
template <number T, space Space>
class cycles {
  using system_type = krylov_system<T, Space>;
  using real_type = real_t<T>;
  using vec = vector_ref<T>;

 public:
  /// Local. `is_heard` says whether any rank has a callback.
  cycles(const solve_job<T, Space>& job, solve_operands<T> operands, std::size_t index, bool is_heard,
         null_projector<T, Space>* null, workspace::lease& memory)
      : job_(&job),
        s_(job.a, job.m, null, memory, job.method.traits.vectors),
        listener_{&job, index},
        watch_(job.options, is_heard ? listener_ : function_ref<void(progress&)>()),
        method_(job.method.make(s_, job.options)),
        b_{const_cast<T*>(operands.b.data())},
        x_{operands.x.data()},
        r_(s_.new_vector()),
        d_(s_.domain().new_vector()) {}

  [[nodiscard]] system_type& system() { return s_; }

  void start() {
    const real_type b_norm = s_.norm(b_);
    const real_type x_norm = job_->options.zero_guess ? real_type(0) : s_.domain().norm(x_);
    // No first guess beats 0 when b is 0, and one that is not finite is no guess.
    const bool from_zero = x_norm == real_type(0) || !is_finite(x_norm) || b_norm == real_type(0);
    from_zero ? s_.domain().clear(x_) : s_.remove_null_space(x_);
    watch_.aim_for(b_norm);
    // A 0 is 0 only if A is finite, so even x = 0 is not accepted without a product.
    if (from_zero && !watch_.is_reached(b_norm)) {
      s_.copy(r_, b_);
      residual_ = b_norm;
    } else {
      find_true_residual();
    }
    judge(std::nullopt);
  }

  /// Runs until the method waits for a product, and returns true; or until the solve has ended.
  bool advance() {
    while (!end_) {
      const std::optional<cycle_end> last = task_ || begin_cycle() ? task_->resume() : cycle_end::stalled;
      if (!last) return true;
      task_.reset();
      end_cycle(correct() ? *last : cycle_end::non_finite);
    }
    return false;
  }

  result outcome() && { return std::move(watch_).outcome(*end_, residual_); }

 private:
  // Collective: a stop or an exception on one rank stops all.
  struct listener {
    const solve_job<T, Space>* job;
    std::size_t index;

    void operator()(progress& now) const {
      now.right_hand_side = index;
      held_failure& failure = job->a.failure;
      if (job->options.callback && !failure) failure.attempt([&] { job->options.callback(now); });
      double anywhere = now.stops || failure ? 1 : 0;
      job->a.range.max(std::span(&anywhere, 1));
      now.stops = anywhere != 0;
    }
  };

  void find_true_residual() {
    s_.a().residual(b_.data, x_.data, r_.data);
    residual_ = s_.norm(r_);
    if constexpr (std::floating_point<real_type>) {
      // A singular system can make x so large that the rounding errors of A x hide a residual. That leaves
      // exact zeros, so the product that measures those errors is spared where there are none.
      if (!watch_.meets_target(residual_) || !has_zero(r_)) return;
      const real_type noise = s_.a().residual_epsilon() * size_of_terms();
      is_swamped_ =
          watch_.is_swamped_by(noise) && (residual_ != 0 || watch_.is_drowned_by(noise) || !is_exact());
      if (is_swamped_) residual_ = noise;
    }
  }

  void judge(std::optional<cycle_end> last) {
    if (is_swamped_) last = cycle_end::stalled;
    end_ = watch_.judge(residual_, last);
  }

  [[nodiscard]] bool has_zero(vec r) {
    std::atomic<bool> found = false;
    s_.pass([&](std::size_t, index_range chunk) {
      std::size_t zeros = 0;
      for (std::size_t i = chunk.first; i < chunk.last; ++i) zeros += real(r.data[i]) == 0 ? 1U : 0U;
      if (zeros != 0) found = true;
    });
    real_type anywhere = found ? 1 : 0;
    s_.home().max(std::span(&anywhere, 1));
    return anywhere != 0;
  }

  // Whether odd multiples of x and b, which round in other ways, leave no residual either. The large elements
  // of x go first, since their terms could swallow the others. It overwrites r.
  bool is_exact() {
    const real_type large = largest_in(s_.domain().home(), x_.data) / 1024;
    for (const double odd : {3, 5, 7, 9}) {
      const auto multiple = convert<real_type>(odd);
      s_.assign(r_, T(multiple), b_);
      for (const bool takes_large : {true, false}) {
        s_.domain().pass([&](std::size_t, index_range chunk) {
          for (std::size_t i = chunk.first; i < chunk.last; ++i)
            d_.data[i] = (large < magnitude(x_.data[i])) == takes_large ? x_.data[i] * multiple : T(0);
        });
        s_.a().residual(r_.data, d_.data, r_.data);
      }
      if (s_.norm(r_) != 0) return false;
    }
    return true;
  }

  // About the norm of |A| |x|, from a product in which nothing cancels by design. It overwrites r.
  real_type size_of_terms() {
    s_.domain().pass([this](std::size_t, index_range chunk) {
      for (std::size_t i = chunk.first; i < chunk.last; ++i)
        d_.data[i] = x_.data[i] * convert<real_type>(scrambled(s_.domain().home().first() + i));
    });
    s_.a().apply({d_.data, r_.data}, {});
    return s_.norm(r_);
  }

  // A power of two whose inverse is finite too.
  static real_type scale_for(const real_type& size) {
    if constexpr (std::floating_point<real_type>)
      return power_of_two_near(std::max(size, std::numeric_limits<real_type>::min()));
    return power_of_two_near(size);
  }

  // Returns false if there is nothing that a cycle could reduce.
  bool begin_cycle() {
    scale_ = scale_for(residual_);
    s_.assign(r_, T(real_type(1) / scale_), r_);
    s_.domain().clear(d_);
    watch_.begin_cycle(scale_);
    if (job_->method.traits.hermitian && job_->options.null_space.dimension() != 0) {
      // No x changes the part of r in the null space of a Hermitian A, and the methods diverge on it.
      s_.remove_null_space(r_);
      if (watch_.is_reached(real_type(2) * s_.norm(r_))) return false;
    }
    task_.emplace(method_->cycle(s_, r_, d_, watch_));
    return true;
  }

  // x += d, unless that is not finite.
  bool correct() {
    const auto [square] = s_.domain().update([x = x_, d = d_, scale = T(scale_), gain = s_.gain()](
                                                 auto i) { d[i] = x[i] + scale * (gain * d[i]); },
                                             inner{d_, d_});
    if (!is_finite(s_.domain().norm(d_, square))) return false;
    s_.domain().copy(x_, d_);
    return true;
  }

  void end_cycle(std::optional<cycle_end> last) {
    find_true_residual();
    if ((last == cycle_end::breakdown || last == cycle_end::non_finite) && rescale()) last.reset();
    judge(last);
  }

  // After a first failure, measures how much A M^-1 stretches a vector. If that is so far from 1 that
  // squares may have left the number's range, scales A and returns true.
  bool rescale() {
    if (std::exchange(measured_, true) || job_->method.traits.rectangular || is_swamped_ ||
        unusable(residual_))
      return false;
    s_.assign(r_, T(real_type(1) / scale_for(residual_)), r_);
    const vec z = s_.precondition(r_, d_);
    const vec stretched = z.data == r_.data ? d_ : r_;
    s_.a().apply({z.data, stretched.data}, {});
    const real_type stretch = s_.norm(stretched);
    find_true_residual();
    const bool extreme = !unusable(stretch) && !is_safe_square(stretch * stretch * stretch * stretch);
    if (extreme) s_.set_gain(T(real_type(1) / scale_for(stretch)));
    return extreme;
  }

  const solve_job<T, Space>* job_;
  system_type s_;
  listener listener_;
  monitor<real_type> watch_;
  std::unique_ptr<any_method<system_type>> method_;
  std::optional<cycle_task<system_type>> task_;
  vec b_;  // never written
  vec x_;
  vec r_;
  vec d_;
  real_type residual_ = real_type(0);
  real_type scale_ = real_type(1);
  std::optional<status> end_;
  bool measured_ = false;
  bool is_swamped_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
