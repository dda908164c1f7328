// A borrowed callable: the seam at which types are erased without allocating.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI {

template <class Signature>
class function_ref;

/// Refers to a callable that must outlive it, like C++26's `std::function_ref`, but may be empty.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
 public:
  function_ref() = default;

  template <class Callable>
    requires(!std::same_as<Callable, function_ref> && std::is_invocable_r_v<Result, const Callable&, Args...>)
  function_ref(const Callable& callable)  // NOLINT(*-explicit-*): lambdas convert at the call
      : object_(std::addressof(callable)), call_([](const void* object, Args... args) -> Result {
          return (*static_cast<const Callable*>(object))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(object_, std::forward<Args>(args)...); }
  explicit operator bool() const { return call_ != nullptr; }

 private:
  const void* object_ = nullptr;
  Result (*call_)(const void*, Args...) = nullptr;
};

}  // namespace lacuna::inline LACUNA_ABI
