// What an algorithm needs from its surroundings, whether they are one process or many ranks.
#pragma once

#include <concepts>
#include <span>
#include <string_view>

#include <lacuna/core/error.hpp>
#include <lacuna/core/function_ref.hpp>
#include <lacuna/core/reduction.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Where vectors live. This process holds `size()` of their `global_size()` elements, from `first()` on.
///
/// `sum` and `max` replace each value with its reduction over all processes, and `is_exact` says whether
/// inner products are to be summed without rounding. `agree` runs a step and throws, everywhere, what it
/// threw anywhere. `require_same` throws, everywhere, unless a named vector's space matches. Every process
/// must make these calls in the same order.
template <class S>
concept space =
    requires(const S& s, std::span<double> values, function_ref<void()> step, std::string_view name) {
      { s.size() } -> std::same_as<std::size_t>;
      { s.first() } -> std::same_as<std::size_t>;
      { s.global_size() } -> std::same_as<std::size_t>;
      { s.threads() } -> std::same_as<std::size_t>;
      { s.is_exact() } -> std::same_as<bool>;
      s.sum(values);
      s.max(values);
      s.agree(step);
      s.require_same(s, name, name);
    };

/// The space of one process, which holds everything and has nobody to talk to.
class serial_space {
 public:
  serial_space(std::size_t size, std::size_t threads) : size_(size), threads_(threads) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t global_size() const { return size_; }
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] static std::size_t first() { return 0; }

  /// The same space under another reduction policy.
  template <reduction_policy Reduce>
  [[nodiscard]] serial_space with_reduction() const {
    return with_reduction(any_reduction::of<Reduce>());
  }
  [[nodiscard]] serial_space with_reduction(const any_reduction& policy) const {
    serial_space copy = *this;
    copy.exact_ = policy.is_exact;
    return copy;
  }
  [[nodiscard]] bool is_exact() const { return exact_; }

  template <class T>
  static void sum(std::span<T> /*values*/) {}
  template <class T>
  static void max(std::span<T> /*values*/) {}
  static void agree(const std::invocable auto& step) { step(); }

  void require_same(const serial_space& other, std::string_view vector, std::string_view owner) const {
    if (other.size_ != size_) {
      detail::fail<argument_error>(vector, " has length ", other.size_, ", but ", owner, " needs length ",
                                   size_);
    }
  }

 private:
  std::size_t size_;
  std::size_t threads_;
  bool exact_ = false;
};

/// Any other space, such as a `partition`.
template <class S>
concept across_ranks = space<S> && !std::same_as<S, serial_space>;

}  // namespace lacuna::inline LACUNA_ABI
