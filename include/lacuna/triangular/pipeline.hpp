// Threads that each walk a list of tasks, and wait only for those of the others that they read.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <ranges>
#include <thread>
#include <vector>

#include <lacuna/triangular/stages.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Point-to-point synchronisation (Park and others, 2014). A lane is the list of tasks for one thread.
class task_pipeline {
 public:
  using lane_solver = function_ref<void(std::size_t lane, index_range rows)>;

  /// A strip for each lane is best if the model finds it about as fast, as little of x then changes caches.
  task_pipeline(const sweep_tasks& tasks, std::size_t threads) : task_pipeline(tasks, threads, {}) {
    if (lanes_ == 1 || tasks.needs.row(tasks.size() - 1).empty()) return;
    const std::size_t oldest_read = tasks.needs.columns_of(tasks.size() - 1).front();
    std::vector<std::size_t> front(tasks.size() - 1 - oldest_read);
    std::iota(front.begin(), front.end(), oldest_read + 1);
    task_pipeline in_strips(tasks, threads, strips_of(tasks, std::move(front), threads));
    if (8 * in_strips.span_ < 9 * span_) *this = std::move(in_strips);
  }

  /// The threads that have work.
  [[nodiscard]] std::size_t lanes() const { return lanes_; }

  /// The work of all tasks, and the time to the end of the last in the model, both in entries.
  [[nodiscard]] std::size_t work() const { return work_; }
  [[nodiscard]] std::size_t span() const { return span_; }

  /// `solve` must not throw. A smaller team shares out the lanes, and as each thread takes its tasks in the
  /// order of the sweep, the first unfinished task can always run.
  /// In a lower sweep, no task runs until all that start over `lead` rows before its end are finished.
  void run(lane_solver solve, std::size_t lead = max_local_size) const {
    std::array<progress, max_threads> finished;  // NOLINT(*-member-init): only the lanes in use
    for (std::size_t lane = 0; lane < lanes_; ++lane) finished[lane].tasks = 0;
    for_each_member(lanes_, [&finished, this, solve, lead](std::size_t member, std::size_t team) {
      for (std::size_t t = 0, behind = 0; t < steps_.size(); ++t) {
        const step& next = steps_[t];
        if (next.lane != member && (team == lanes_ || next.lane % team != member)) continue;
        for (std::size_t w = next.waits.first; w < next.waits.last; ++w)
          finished[waits_[w].lane].await(waits_[w].tasks);
        for (; behind < t && steps_[behind].rows.first + lead < next.rows.last; ++behind)
          finished[steps_[behind].lane].await(to_local(behind + 1));
        solve(next.lane, next.rows);
        std::atomic_ref(finished[next.lane].tasks).store(to_local(t + 1), std::memory_order_release);
      }
    });
  }

 private:
  static constexpr std::size_t signal_cost = 500;

  struct step {
    index_range rows;
    index_range waits;
    local_index lane;
  };

  struct wait {
    local_index lane;
    local_index tasks;
  };

  /// A lane has finished all its tasks below this number.
  struct alignas(cache_line) progress {
    local_index tasks;

    /// Yields after a short spin, since the other thread may need this one's core.
    void await(local_index wanted) {
      constexpr std::size_t patience = 4096;
      for (std::size_t looks = 0; std::atomic_ref(tasks).load(std::memory_order_acquire) < wanted; ++looks) {
        if (looks >= patience) std::this_thread::yield();
      }
    }
  };

  /// Plays the sweep through on a model. Without strips, a task stays in the lane of the one before, unless
  /// the lane that has been free longest could start it a whole task sooner.
  task_pipeline(const sweep_tasks& tasks, std::size_t threads, const std::vector<std::size_t>& strip) {
    std::vector<std::size_t> free_at(threads);
    std::vector<std::size_t> done_at(tasks.size());
    std::vector<local_index> known(threads * threads);  // what one lane has seen of another's progress
    std::size_t lane = 0;
    for (std::size_t t = 0; t < tasks.size(); ++t) {
      const auto needs = tasks.needs.columns_of(t);
      const auto start_in = [&](std::size_t candidate) {
        std::size_t start = free_at[candidate];
        for (const local_index other : needs)
          start = std::max(start, done_at[other] + (steps_[other].lane == candidate ? 0 : signal_cost));
        return start;
      };
      const auto idle = static_cast<std::size_t>(std::ranges::min_element(free_at) - free_at.begin());
      if (start_in(idle) + sweep_tasks::full <= start_in(lane)) lane = idle;
      if (!strip.empty()) lane = std::min(strip[t], threads - 1);
      free_at[lane] = done_at[t] = start_in(lane) + tasks.work[t];
      lanes_ = std::max(lanes_, lane + 1);
      work_ += tasks.work[t];
      const std::size_t first_wait = waits_.size();
      for (const local_index other : std::views::reverse(needs)) {
        const local_index owner = steps_[other].lane;
        local_index& seen = known[lane * threads + owner];
        if (owner != lane && seen <= other) waits_.push_back({owner, seen = other + 1});
      }
      steps_.push_back({tasks.rows[t], {first_wait, waits_.size()}, to_local(lane)});
    }
    span_ = std::ranges::max(free_at);
  }

  std::vector<step> steps_;
  std::vector<wait> waits_;
  std::size_t lanes_ = 1;
  std::size_t work_ = 0;
  std::size_t span_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
