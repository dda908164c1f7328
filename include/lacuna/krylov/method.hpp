// What a Krylov method is: a coroutine that runs one cycle, and a few facts about it.
//
// A cycle solves A d = r from d = 0, for a residual scaled to about 1, and may overwrite r. It waits at each
// product with A, so that one text serves one right-hand side and many.
#pragma once

#include <coroutine>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include <lacuna/krylov/monitor.hpp>
#include <lacuna/krylov/system.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

struct method_traits {
  std::string_view name;
  /// The vectors that `System::scratch` is to have.
  std::size_t vectors = 0;
  bool hermitian = false;
  bool rectangular = false;
  solver_needs needs = {};
};

template <class System>
using monitor_for = monitor<typename System::real_type>;

/// A cycle under way.
template <class System>
class cycle_task {
  using vec = typename System::vec;

  struct any_object {
    template <class Method>
    any_object(Method& /*method*/) {}  // NOLINT(*-explicit-*)
  };

 public:
  struct promise_type {
    cycle_end end = cycle_end::restart;

    // For a static `cycle`, and for a member. The system owns the memory.
    static void* operator new(std::size_t bytes, System& s, vec, vec, monitor_for<System>&) {
      return s.frame(bytes);
    }
    static void* operator new(std::size_t bytes, any_object, System& s, vec, vec, monitor_for<System>&) {
      return s.frame(bytes);
    }
    static void operator delete(void* /*frame*/) {}  // NOLINT(misc-new-delete-overloads)

    cycle_task get_return_object() {
      return cycle_task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_value(cycle_end reason) { end = reason; }
    [[noreturn]] void unhandled_exception() { throw; }
  };

  cycle_task(cycle_task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  cycle_task& operator=(cycle_task&&) = delete;
  ~cycle_task() {
    if (handle_) handle_.destroy();
  }

  /// Runs to the next product, or to the end, which it then returns.
  std::optional<cycle_end> resume() {
    handle_.resume();
    return handle_.done() ? std::optional(handle_.promise().end) : std::nullopt;
  }

 private:
  explicit cycle_task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

/// A method that is set up for one system.
template <class System>
class any_method {
 public:
  virtual ~any_method() = default;
  virtual cycle_task<System> cycle(System& s, typename System::vec r, typename System::vec d,
                                   monitor_for<System>& watch) = 0;
};

/// `Method` has `traits` and `cycle`. Unless it has no state, it is made from the system and the options.
template <class Method, class System>
class some_method final : public any_method<System> {
 public:
  some_method(System& s, const solve_options& options)
    requires(!std::is_empty_v<Method>)
      : method_(s, options) {}
  some_method(System& /*s*/, const solve_options& /*options*/)
    requires std::is_empty_v<Method>
  {}

  cycle_task<System> cycle(System& s, typename System::vec r, typename System::vec d,
                           monitor_for<System>& watch) override {
    return method_.cycle(s, r, d, watch);
  }

 private:
  Method method_;
};

/// A method as a value.
template <class System>
struct method_choice {
  method_traits traits;
  std::unique_ptr<any_method<System>> (*make)(System&, const solve_options&);

  template <template <class> class Method>
  static constexpr method_choice of() {
    return {Method<System>::traits,
            [](System& s, const solve_options& options) -> std::unique_ptr<any_method<System>> {
              return std::unique_ptr<any_method<System>>(new some_method<Method<System>, System>(s, options));
            }};
  }
};

/// Whether the cube of how much A M^-1 stretches a vector leaves the number's range. A method that forms such
/// cubes then reports a breakdown, upon which the loop scales A.
template <number Real>
bool is_extreme(const Real& stretch) {
  return !is_safe_square(magnitude(stretch * stretch * stretch));
}

}  // namespace lacuna::inline LACUNA_ABI::detail
