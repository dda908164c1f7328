// Several inner products that are taken chunk by chunk, on threads, while the chunks are in cache.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/vector_kernels.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// What a space keeps of a sum in flight, if it can leave one so.
template <class Space>
struct pending_sum_of {
  static void wait() {}
};
template <class Space>
  requires requires { typename Space::pending_sum; }
struct pending_sum_of<Space> : Space::pending_sum {};

/// A partial sum for each thread and inner product, added up as the space's reduction policy says.
template <number T, space Space>
class inner_products {
 public:
  explicit inner_products(const Space& home) : home_(&home) {}

  /// Set-up: room for `count` at a time.
  void reserve(std::size_t count) {
    stride_ = std::max(stride_, round_up(count, 16));  // threads keep to cache lines of their own
    started_.resize(stride_);
    if (sums_exactly<T>(*home_)) return exact_.resize(stride_ * home_->threads());
    rounded_.resize(stride_ * home_->threads(), T(0));
  }

  /// Adds a chunk of x and y to inner product `k`, on the thread `part`.
  void add(std::size_t part, std::size_t k, index_range chunk, const T* x, const T* y) {
    if constexpr (exactly_summable<T>) {
      if (!exact_.empty()) return exact_[part * stride_ + k].add_products(chunk, x, y);
    }
    rounded_[part * stride_ + k] += dot_over<T>(chunk, x, y);
  }

  /// Adds a share that the caller has summed itself, which it may unless the space `is_exact`.
  void add(std::size_t part, std::size_t k, const T& share) { rounded_[part * stride_ + k] += share; }

  /// Collective: takes out the first `sums.size()`, which then start again from 0.
  void finish(std::span<T> sums) {
    if (sums.empty()) return;
    if constexpr (exactly_summable<T>) {
      if (!exact_.empty()) return finish_exactly(sums);
    }
    home_->sum(join_threads(sums));
  }

  /// `finish` in two steps, between which the ranks may add up in the background and other sums be taken.
  void start(std::size_t count) {
    const std::span<T> sums(started_.data(), count);
    if constexpr (requires { home_->start_sum(sums, pending_); }) {
      if (exact_.empty()) return home_->start_sum(join_threads(sums), pending_);
    }
    finish(sums);
  }
  std::span<const T> wait() {
    pending_.wait();
    return started_;
  }

 private:
  std::span<T> join_threads(std::span<T> sums) {
    for (std::size_t k = 0; k < sums.size(); ++k) {
      sums[k] = std::exchange(rounded_[k], T(0));
      for (std::size_t part = 1; part < home_->threads(); ++part)
        sums[k] += std::exchange(rounded_[part * stride_ + k], T(0));
    }
    return sums;
  }

  void finish_exactly(std::span<T> sums) {
    for (std::size_t k = 0; k < sums.size(); ++k) {
      exact_sum<T> sum;
      for (std::size_t part = 0; part < home_->threads(); ++part)
        sum.add(std::exchange(exact_[part * stride_ + k], {}));
      sums[k] = sum.total_over(*home_);
    }
  }

  const Space* home_;
  std::size_t stride_ = 0;
  buffer<T> rounded_;
  std::vector<exact_sum<std::conditional_t<exactly_summable<T>, T, double>>> exact_;
  buffer<T> started_;
  pending_sum_of<Space> pending_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
