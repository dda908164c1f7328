// The schedules of a triangular solve. All give the same bits.
#pragma once

#include <optional>

#include <lacuna/triangular/level_sets.hpp>

namespace lacuna::inline LACUNA_ABI::sweep {

/// One thread solves the rows in order.
struct serial {
  class plan {
   public:
    plan(const sparsity& a, triangle /*side*/, std::size_t /*threads*/) : rows_{0, a.rows} {}
    void run(row_solver solve) const { solve(rows_); }

   private:
    index_range rows_;
  };
};

/// Threads share the runs of rows in each level, with a barrier between levels.
struct levels {
  class plan {
   public:
    plan(const sparsity& a, triangle side, std::size_t threads)
        : sets_(a, side, longest_run), threads_(threads) {}

    void run(row_solver solve) const {
      detail::for_each_in_stages(sets_.starts(), threads_, [&](std::size_t k) { solve(sets_.runs()[k]); });
    }

    [[nodiscard]] const level_sets& sets() const { return sets_; }

   private:
    static constexpr std::size_t longest_run = 256;

    level_sets sets_;
    std::size_t threads_;
  };
};

/// `levels` where each level is worth a barrier and runs are long enough to stream, else `serial`.
struct automatic {
  class plan {
   public:
    plan(const sparsity& a, triangle side, std::size_t threads) : serial_(a, side, threads) {
      if (threads == 1 || a.entries() < least_entries) return;
      levels::plan parallel(a, side, threads);
      const level_sets& sets = parallel.sets();
      const bool pays = a.entries() >= sets.size() * threads * least_entries_per_barrier &&
                        sets.runs().size() >= sets.size() * threads * 4 &&
                        a.entries() >= sets.runs().size() * least_entries_per_run;
      if (pays) levels_ = std::move(parallel);
    }

    void run(row_solver solve) const { levels_ ? levels_->run(solve) : serial_.run(solve); }

    [[nodiscard]] bool is_parallel() const { return levels_.has_value(); }

   private:
    static constexpr std::size_t least_entries = 200'000;
    static constexpr std::size_t least_entries_per_barrier = 4'000;
    static constexpr std::size_t least_entries_per_run = 200;

    serial::plan serial_;
    std::optional<levels::plan> levels_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI::sweep
