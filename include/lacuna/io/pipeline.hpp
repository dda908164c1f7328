// Works on the chunks of a file on several threads, while reading and writing them in order.
#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include <lacuna/core/threads.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Takes each chunk through three stages, which are told the slot that holds it. A slot is used again
/// once its chunk is committed, which bounds the memory. The earliest chunk's exception reaches the caller.
class pipeline {
 public:
  struct stages {
    function_ref<bool(std::size_t)> fetch;   ///< in order, one at a time; false when there is no more
    function_ref<void(std::size_t)> work;    ///< on any number of chunks at once
    function_ref<void(std::size_t)> commit;  ///< in order, one at a time
  };

  explicit pipeline(std::size_t threads) : threads_(threads), slots_(2 * threads - 1) {}

  [[nodiscard]] std::size_t slots() const { return slots_.size(); }

  /// A pipeline runs once.
  void run(const stages& job) {
    for_each_part(threads_, [&](std::size_t /*thread*/) {
      for (std::size_t slot = 0; fetch_next(job, slot);) {
        if (!slots_[slot].failure) slots_[slot].failure.attempt([&] { job.work(slot); });
        commit_ready(job, slot);
      }
    });
  }

 private:
  struct slot_state {
    bool ready = false;
    held_failure failure;
  };

  bool fetch_next(const stages& job, std::size_t& slot) {
    const std::lock_guard turn(fetch_mutex_);
    if (exhausted_ || !wait_for_slot()) return false;
    slot = fetched_++ % slots();
    exhausted_ = true;
    slots_[slot].failure.attempt([&] { exhausted_ = !job.fetch(slot); });
    return !exhausted_ || slots_[slot].failure;
  }

  bool wait_for_slot() {
    std::unique_lock lock(state_mutex_);
    slot_freed_.wait(lock, [&] { return failed_ || fetched_ - committed_ < slots(); });
    return !failed_;
  }

  // Nobody waits for a turn: the thread that clears the oldest chunk's flag commits it and those behind it.
  void commit_ready(const stages& job, std::size_t finished) {
    std::unique_lock lock(state_mutex_);
    slots_[finished].ready = true;
    while (std::exchange(slots_[committed_ % slots()].ready, false)) {
      const std::size_t oldest = committed_ % slots();
      lock.unlock();
      if (!slots_[oldest].failure) slots_[oldest].failure.attempt([&] { job.commit(oldest); });
      lock.lock();
      slot_freed_.notify_all();
      failed_ = static_cast<bool>(slots_[oldest].failure);
      if (failed_) slots_[oldest].failure.rethrow();
      ++committed_;
    }
  }

  std::size_t threads_;
  std::vector<slot_state> slots_;

  std::mutex fetch_mutex_;
  std::size_t fetched_ = 0;
  bool exhausted_ = false;

  std::mutex state_mutex_;
  std::condition_variable slot_freed_;
  std::size_t committed_ = 0;
  bool failed_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
