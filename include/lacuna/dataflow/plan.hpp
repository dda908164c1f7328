// The order among numbered tasks, apart from what they do.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <lacuna/dataflow/execution.hpp>
#include <lacuna/dataflow/workspaces.hpp>

namespace lacuna::inline LACUNA_ABI::dataflow {

/// Which task a thread goes on to.
enum class priority : std::uint8_t {
  successor,  ///< one that it made ready itself, whose inputs are in its cache
  lowest,     ///< the lowest that is ready, for a numbering that puts the critical path first
};

/// Runs the tasks 0 to `size() - 1`, each as soon as those before it have ended. Of the tasks that wait
/// for a thread, the lowest goes first. A plan never changes, and several threads may run it at once.
class plan {
 public:
  plan() = default;

  /// Throws for a cycle, naming its tasks by number or by `name_of`. `threads` is as in `thread_count`.
  plan(std::size_t tasks, std::span<const edge> edges, std::size_t threads = 0,
       function_ref<std::string(std::size_t)> name_of = {}, priority next = priority::successor)
      : tasks_(tasks, edges, name_of),
        threads_(std::min(thread_count(threads), tasks - tasks_.depth + 1)),
        strict_(next == priority::lowest) {
    if (threads_ > 1) executions_.lend([](detail::execution&) {}, tasks_, strict_);
  }

  /// Calls `work(task)` once for each task. Once one has thrown no more start, and the exception reaches
  /// the caller. It allocates only when more threads run the plan at once than ever did before.
  void run(function_ref<void(std::size_t)> work) const {
    if (threads_ == 1 || size() == 0) {
      for (const local_index task : tasks_.order) work(task);
      return;
    }
    executions_.lend([&](detail::execution& mine) { mine.run(tasks_, threads_, work); }, tasks_, strict_);
  }

  [[nodiscard]] std::size_t size() const { return tasks_.waits.size(); }

  /// The tasks on the longest path, which no number of threads can overlap.
  [[nodiscard]] std::size_t depth() const { return tasks_.depth; }

  /// The threads that a run uses: those asked for, or fewer if they could not all have work.
  [[nodiscard]] std::size_t threads() const { return threads_; }

  /// The tasks that wait for `task`.
  [[nodiscard]] std::span<const local_index> successors(std::size_t task) const { return tasks_.after(task); }

 private:
  detail::task_links tasks_;
  std::size_t threads_ = 1;
  bool strict_ = false;
  detail::workspaces<detail::execution> executions_;
};

}  // namespace lacuna::inline LACUNA_ABI::dataflow
