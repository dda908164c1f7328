// The timetable of a triangular solve across ranks.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/mpi/compact_block.hpp>
#include <lacuna/mpi/exchange_pattern.hpp>
#include <lacuna/triangular/stages.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// All ranks go through the same numbered stages. What one solves in a stage travels during the next, and
/// can be used in the one after.
class wavefront {
 public:
  /// When an element travels, and its place among those that its owner sends then.
  struct departure {
    std::size_t stage;
    std::size_t place;
  };

  /// Collective. `rows_of` gives the local rows of a task, and `coupled` is what they need from other ranks.
  /// Each rank plans once those before it in the sweep have.
  template <number U>
  wavefront(const partition& owners, triangle side, const sweep_tasks& tasks,
            function_ref<index_range(std::size_t)> rows_of, const compact_block<U>& coupled)
      : side_(side), pattern_(plan_exchange(owners, coupled.cols.all(), sizeof(departure))) {
    std::vector<departure> told;
    owners.agree([&] {
      for (std::size_t k = 0; k < tasks.size(); ++k)
        ends_.push_back(rows_of(swept(side, {0, tasks.size()}, k)).last);
      arrivals_.resize(coupled.cols.size());
      told.resize(pattern_.bytes_of(pattern_.readers) / sizeof(departure));
    });
    for (const auto& source : pattern_.sources) {
      const auto place = pattern_.place_of(source, reinterpret_cast<std::byte*>(arrivals_.data()));
      mpi::receive_bytes(owners.group(), place, source.rank, pattern_.tag);
    }
    // The ranks that wait must hear from this one even if it fails.
    held_failure failure;
    failure.attempt([&] { plan(tasks, earliest_stages(tasks.size(), coupled.rows, coupled.entries), told); });
    mpi::messages post(owners.group(), pattern_.tag);
    send_packed(post, pattern_, pattern_.readers, reinterpret_cast<const std::byte*>(told.data()));
    post.run_once();
    owners.agree([&] { failure.rethrow(); });
    stages_ = std::max(sent_.size(), stage_of_.empty() ? 0 : std::ranges::max(stage_of_) + 1);
    owners.max(std::span(&stages_, 1));
  }

  [[nodiscard]] std::size_t stages() const { return stages_; }
  [[nodiscard]] std::size_t stage_of_task(std::size_t task) const { return stage_of_[task]; }

  /// The task of a local row.
  [[nodiscard]] std::size_t task_of(std::size_t row) const {
    const auto before = static_cast<std::size_t>(std::ranges::upper_bound(ends_, row) - ends_.begin());
    return swept(side_, {0, ends_.size()}, before);
  }

  /// The local rows whose results leave during a stage.
  [[nodiscard]] std::span<const local_index> sent_in(std::size_t stage) const {
    return stage < sent_.size() ? std::span(sent_[stage]) : std::span<const local_index>();
  }

  /// Calls `visit(ghost, owner, departure)` on each ghost, in order.
  template <class Visit>
  void for_each_arrival(const Visit& visit) const {
    for (const auto& source : pattern_.sources) {
      for (std::size_t g = source.offset; g < source.offset + source.items.size(); ++g)
        visit(g, source.rank, arrivals_[g]);
    }
  }

 private:
  [[nodiscard]] std::vector<std::size_t> earliest_stages(std::size_t tasks, const index_set& rows,
                                                         const sparsity& coupled) const {
    std::vector<std::size_t> earliest(tasks);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      std::size_t& stage = earliest[task_of(rows[k] - pattern_.owners.first())];
      for (const local_index g : coupled.columns_of(k)) stage = std::max(stage, arrivals_[g].stage + 1);
    }
    return earliest;
  }

  void plan(const sweep_tasks& tasks, std::vector<std::size_t> earliest, std::span<departure> told) {
    std::vector<local_index> items;
    for (const auto& reader : pattern_.readers)
      items.insert(items.end(), reader.items.begin(), reader.items.end());
    const index_set rows(items.size(), [&](std::size_t k) { return items[k]; });
    const index_set awaited(rows.size(), [&](std::size_t k) { return task_of(rows[k]); });
    stage_of_ = stages_of(tasks, std::move(earliest), {awaited.all().begin(), awaited.all().end()},
                          pattern_.group().size());
    std::vector<departure> departures;
    for (const std::size_t row : rows.all()) {
      const std::size_t stage = stage_of_[task_of(row)] + 1;
      if (sent_.size() <= stage) sent_.resize(stage + 1);
      departures.push_back({stage, sent_[stage].size()});
      sent_[stage].push_back(to_local(row));
    }
    std::ranges::transform(items, told.begin(),
                           [&](std::size_t row) { return departures[rows.place_of(row)]; });
  }

  triangle side_;
  exchange_pattern pattern_;
  std::vector<std::size_t> ends_;  // of the tasks' rows, ascending
  std::vector<std::size_t> stage_of_;
  std::vector<departure> arrivals_;
  std::vector<std::vector<local_index>> sent_;
  std::size_t stages_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
