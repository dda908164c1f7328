// An exception that must wait, since other threads or ranks count on this one to go on.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Of several it keeps the one at the lowest place, and of equals the first. Threads may share it.
class held_failure {
 public:
  /// Runs `step`, and returns whether it ended without an exception.
  template <class Step>
  bool attempt(const Step& step, std::size_t place = 0) {
    try {
      step();
      return true;
    } catch (...) {
      keep_current(place);
      return false;
    }
  }

  explicit operator bool() const { return place_ != nowhere; }
  [[nodiscard]] bool precedes(std::size_t place) const { return place_ < place; }

  /// Throws what it holds, if anything, and is then empty.
  void rethrow() {
    if (!*this) return;
    place_ = nowhere;
    std::rethrow_exception(std::exchange(exception_, nullptr));
  }

 private:
  static constexpr std::size_t nowhere = SIZE_MAX;

  [[gnu::cold, gnu::noinline]] void keep_current(std::size_t place) {
    const std::scoped_lock hold(lock_);
    if (place >= place_) return;
    exception_ = std::current_exception();
    place_ = place;
  }

  std::atomic<std::size_t> place_ = nowhere;
  std::exception_ptr exception_;
  std::mutex lock_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
