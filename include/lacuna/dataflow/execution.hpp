// One run of a graph of tasks on a team of threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <lacuna/core/threads.hpp>
#include <lacuna/dataflow/dependencies.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// What changes while a graph runs. A run leaves it fit for the next one.
///
/// A thread goes on to a task that it made ready itself. Any others go on a heap, which idle threads empty.
/// Nobody waits for a particular thread, so any number of them finishes on any number of cores. They are not
/// OpenMP tasks, which corrupt the memory of LLVM 16's runtime when teams change in size.
class execution {
 public:
  /// With `strict`, every task goes through the heap.
  execution(const task_links& tasks, bool strict) : arrived_(tasks.waits.size()), strict_(strict) {
    ready_.reserve(tasks.waits.size());
  }

  /// Of several exceptions, it throws that of the lowest task.
  void run(const task_links& tasks, std::size_t threads, function_ref<void(std::size_t)> work) {
    // The first roots go to the same threads in every run, so that their data stays in those cores' caches.
    const std::size_t dealt = std::min(threads, tasks.roots.size());
    if (dealt < tasks.roots.size()) {
      ready_.assign(tasks.roots.data() + dealt, tasks.roots.data() + tasks.roots.size());
      queued_ = ready_.size();
    }
    at_work_ = dealt;
    for_each_member(threads, [this, &tasks, work, dealt](std::size_t member, std::size_t team) {
      for (std::size_t k = member; k < dealt; k += team) drain({tasks, work, member}, tasks.roots[k]);
      help({tasks, work, member});
    });
    if (!failure_) return;
    for (auto& count : arrived_) count = 0;
    ready_.clear();
    queued_ = 0;
    failure_.rethrow();
  }

 private:
  static constexpr local_index none = ~local_index{0};

  struct worker {
    const task_links& tasks;
    function_ref<void(std::size_t)> work;
    std::size_t number;
  };

  void help(const worker& self) {
    for (unsigned seen = news_; at_work_ != 0; seen = news_) {
      if (queued_ != 0 && !failure_) {
        ++at_work_;
        drain(self, none);
        continue;
      }
      // Waking a thread takes as long as many tasks do, so it stays up for about a millisecond.
      for (int tries = 0; tries < 4000 && news_ == seen; ++tries) std::this_thread::yield();
      news_.wait(seen);
    }
  }

  void call_helpers() {
    ++news_;
    news_.notify_all();
  }

  // Runs `task`, if any, and all that it finds ready. It has been counted in `at_work_`.
  void drain(const worker& self, local_index task) {
    while (!failure_) {
      if (task == none) task = take();
      if (task == none || !failure_.attempt([&] { self.work(task); }, task)) break;
      task = release_successors(self, task);
    }
    if (--at_work_ == 0) call_helpers();
  }

  // Returns the successor that this thread keeps: of a fork, thread k keeps branch k, again for the caches.
  local_index release_successors(const worker& self, local_index task) {
    const task_links& tasks = self.tasks;
    local_index kept = none;
    std::size_t released = 0;
    for (local_index next : tasks.after(task)) {
      if (tasks.waits[next] > 1) {
        if (++arrived_[next] < tasks.waits[next]) continue;
        arrived_[next].store(0, std::memory_order_relaxed);
      }
      if (!strict_ && (released == 0 || released == self.number)) std::swap(kept, next);
      if (next != none) put(next);
      if (++released > 1) call_helpers();
    }
    return kept;
  }

  void put(local_index task) {
    const std::scoped_lock hold(lock_);
    ready_.push_back(task);
    std::ranges::push_heap(ready_, std::greater{});
    queued_.store(ready_.size(), std::memory_order_relaxed);
  }

  // A stale look at the count loses no task, since the thread that put it there comes back for it.
  local_index take() {
    if (queued_.load(std::memory_order_relaxed) == 0) return none;
    const std::scoped_lock hold(lock_);
    if (ready_.empty()) return none;
    std::ranges::pop_heap(ready_, std::greater{});
    const local_index task = ready_.back();
    ready_.pop_back();
    queued_.store(ready_.size(), std::memory_order_relaxed);
    return task;
  }

  // Read at every task and seldom written, so kept off the cache line of the lock.
  std::vector<std::atomic<local_index>> arrived_;
  bool strict_;
  held_failure failure_;

  alignas(64) std::mutex lock_;
  std::atomic<std::size_t> queued_ = 0;
  std::vector<local_index> ready_;

  alignas(64) std::atomic<unsigned> news_ = 0;  // changes when idle threads should look again
  std::atomic<std::size_t> at_work_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
