// One run of a graph of tasks on a team of threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include <lacuna/core/threads.hpp>
#include <lacuna/dataflow/dependencies.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// What changes while a graph runs. A run leaves it fit for the next one.
///
/// A thread goes on to a task that it made ready itself. Any others go on a heap, and OpenMP tasks call idle
/// threads to empty it. There are never more of those than threads: a runtime whose own queue is full runs
/// new tasks in place, which on a large graph would overflow the stack. Nobody waits inside a task, so any
/// number of threads finishes on any number of cores.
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
    const task_links* const graph = &tasks;
#if LACUNA_WITH_OPENMP
#pragma omp parallel for num_threads(static_cast<int>(threads)) schedule(static, 1) firstprivate(graph, work)
#endif
    for (std::size_t k = 0; k < dealt; ++k) drain(*graph, work, graph->roots[k]);
    if (!failure_) return;
    for (auto& count : arrived_) count = 0;
    ready_.clear();
    queued_ = 0;
    failed_task_ = none;
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  static constexpr local_index none = ~local_index{0};

  void drain(const task_links& tasks, function_ref<void(std::size_t)> work, local_index task) {
    while (failed_task_ == none) {
      if (task == none) task = take();
      if (task == none) return;
      try {
        work(task);
      } catch (...) {
        const std::scoped_lock hold(lock_);
        if (task < failed_task_) {
          failed_task_ = task;
          failure_ = std::current_exception();
        }
        return;
      }
      task = release_successors(tasks, work, task);
    }
  }

  // Returns the successor that this thread keeps: of a fork, thread k keeps branch k, again for the caches.
  local_index release_successors(const task_links& tasks, function_ref<void(std::size_t)> work,
                                 local_index task) {
    local_index kept = none;
    std::size_t released = 0;
    for (local_index next : tasks.after(task)) {
      if (tasks.waits[next] > 1) {
        if (++arrived_[next] < tasks.waits[next]) continue;
        arrived_[next].store(0, std::memory_order_relaxed);
      }
      if (!strict_ && (released == 0 || released == thread_number())) std::swap(kept, next);
      if (next != none) put(next);
      if (++released > 1) call_helper(&tasks, work);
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

#if LACUNA_WITH_OPENMP
  static std::size_t thread_number() { return static_cast<std::size_t>(omp_get_thread_num()); }

  // The runtime recycles the memory that takes a task's arguments, in a way that ThreadSanitizer cannot see.
  [[gnu::no_sanitize_thread]] void call_helper(const task_links* tasks,
                                               function_ref<void(std::size_t)> work) {
    if (called_ + 1 >= omp_get_num_threads()) return;
    ++called_;
#pragma omp task firstprivate(tasks, work)
    {
      --called_;
      drain(*tasks, work, none);
    }
  }
#else
  static std::size_t thread_number() { return 0; }
  static void call_helper(const task_links* /*tasks*/, function_ref<void(std::size_t)> /*work*/) {}
#endif

  // Read at every task and seldom written, so kept off the cache line of the lock.
  std::vector<std::atomic<local_index>> arrived_;
  bool strict_;
  std::atomic<local_index> failed_task_ = none;
  std::exception_ptr failure_;

  alignas(64) std::mutex lock_;
  std::atomic<std::size_t> queued_ = 0;
  [[maybe_unused]] std::atomic<int> called_ = 0;  // helpers that have not started yet
  std::vector<local_index> ready_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
