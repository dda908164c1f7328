// An order for the transfers among ranks that each do one at a time. It needs no MPI.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>
#include <vector>

#include <lacuna/core/error.hpp>

namespace lacuna::inline LACUNA_ABI {

/// One message, what it costs, and when a schedule starts it.
struct transfer {
  std::size_t from = 0;
  std::size_t to = 0;
  double cost = 0;
  double start = 0;

  friend bool operator==(const transfer&, const transfer&) = default;
};

namespace detail {

/// The greedy rule of `transfer_schedule`.
class greedy_scheduler {
 public:
  greedy_scheduler(std::size_t ranks, const std::vector<transfer>& all)
      : waiting_(ranks), left_(ranks), busy_(ranks) {
    for (const transfer& t : all) {
      for (const std::size_t rank : {t.from, t.to}) {
        waiting_[rank].push_back(&t);
        left_[rank] += t.cost;
      }
    }
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      std::ranges::sort(waiting_[rank], {}, [rank](const transfer* t) {
        return std::tuple(-t->cost, partner(*t, rank), t->from);
      });
      free_.push_back(rank);
    }
  }

  /// The transfers in the order that they start.
  std::vector<transfer> run() && {
    for (start_all(); !finishes_.empty(); start_all()) {
      now_ = finishes_.top().first;
      for (; !finishes_.empty() && finishes_.top().first == now_; finishes_.pop()) {
        busy_[finishes_.top().second] = false;
        free_.push_back(finishes_.top().second);
      }
    }
    return std::move(started_);
  }

 private:
  using finish = std::pair<double, std::size_t>;

  static std::size_t partner(const transfer& t, std::size_t rank) { return t.from == rank ? t.to : t.from; }

  // One pass is enough, as a start only takes ranks out of the free ones.
  void start_all() {
    std::ranges::sort(free_, {}, [&](std::size_t rank) { return std::pair(-left_[rank], rank); });
    for (const std::size_t rank : free_) {
      if (busy_[rank]) continue;
      const auto dearest =
          std::ranges::find_if(waiting_[rank], [&](const transfer* t) { return !busy_[partner(*t, rank)]; });
      if (dearest != waiting_[rank].end()) start(**dearest);
    }
    std::erase_if(free_, [&](std::size_t rank) { return busy_[rank] || waiting_[rank].empty(); });
  }

  void start(const transfer& t) {
    started_.push_back({t.from, t.to, t.cost, now_});
    for (const std::size_t rank : {t.from, t.to}) {
      std::erase(waiting_[rank], &t);
      left_[rank] -= t.cost;
      busy_[rank] = true;
      finishes_.emplace(now_ + t.cost, rank);
    }
  }

  std::vector<std::vector<const transfer*>> waiting_;  // dearest first
  std::vector<double> left_;
  std::vector<bool> busy_;
  std::vector<std::size_t> free_;
  std::priority_queue<finish, std::vector<finish>, std::greater<>> finishes_;
  std::vector<transfer> started_;
  double now_ = 0;
};

}  // namespace detail

/// Among the free ranks with a transfer possible, the one with the most cost left starts its dearest
/// transfer with a free partner. When no pair is left, time moves on to the next finish. Ties go to the lower
/// rank. Ranks that follow their orders with blocking calls cannot deadlock.
class transfer_schedule {
 public:
  static constexpr std::size_t max_ranks = std::size_t{1} << 22U;

  transfer_schedule() = default;

  /// `costs[i][j]` is the cost for rank i to receive from rank j. Zeros and the diagonal need no transfer.
  explicit transfer_schedule(const std::vector<std::vector<double>>& costs)
      : transfer_schedule(costs.size(), transfers_in(costs)) {}

  /// From a list, whose start times are not read.
  transfer_schedule(std::size_t ranks, std::vector<transfer> wanted) {
    require_valid(ranks, wanted);
    std::erase_if(wanted, [](const transfer& t) { return t.cost == 0 || t.from == t.to; });
    take(ranks, detail::greedy_scheduler(ranks, wanted).run());
  }

  /// A schedule whose start times are given. Throws if it has a rank do two transfers at once.
  static transfer_schedule with_starts(std::size_t ranks, std::vector<transfer> timed) {
    require_valid(ranks, timed);
    for (const transfer& t : timed) {
      if (!std::isfinite(t.start) || t.start < 0) fail_at(t, "starts at ", t.start, "; time starts at 0");
      if (t.from == t.to) fail_at(t, "needs two ranks");
    }
    std::ranges::stable_sort(timed, {}, &transfer::start);
    std::vector<double> free_at(ranks);
    // Times in decimals are rounded: 0.1 + 0.2 is a little more than 0.3.
    constexpr double slack = 1 + 4 * std::numeric_limits<double>::epsilon();
    for (const transfer& t : timed) {
      for (const std::size_t rank : {t.from, t.to}) {
        if (t.start * slack < free_at[rank])
          fail_at(t, "starts at ", t.start, ", while rank ", rank, " is busy");
        free_at[rank] = t.start + t.cost;
      }
    }
    transfer_schedule schedule;
    schedule.take(ranks, std::move(timed));
    return schedule;
  }

  [[nodiscard]] std::size_t ranks() const { return orders_.size(); }

  /// All transfers, and those of one rank, in the order that they start.
  [[nodiscard]] const std::vector<transfer>& transfers() const { return all_; }
  [[nodiscard]] const std::vector<transfer>& order_of(std::size_t rank) const {
    if (rank >= ranks()) detail::fail<argument_error>("there is no rank ", rank, " among ", ranks());
    return orders_[rank];
  }

  /// The cost of all that a rank sends and receives. No schedule can be shorter than the largest load.
  [[nodiscard]] double load_of(std::size_t rank) const {
    double load = 0;
    for (const transfer& t : order_of(rank)) load += t.cost;
    return load;
  }

  /// When the last transfer ends.
  [[nodiscard]] double total_time() const {
    double end = 0;
    for (const transfer& t : all_) end = std::max(end, t.start + t.cost);
    return end;
  }

  friend bool operator==(const transfer_schedule&, const transfer_schedule&) = default;

 private:
  static std::vector<transfer> transfers_in(const std::vector<std::vector<double>>& costs) {
    std::vector<transfer> all;
    for (std::size_t to = 0; to < costs.size(); ++to) {
      detail::require_square(costs.size(), costs[to].size(), "a schedule");
      for (std::size_t from = 0; from < costs.size(); ++from) {
        if (costs[to][from] != 0) all.push_back({from, to, costs[to][from]});
      }
    }
    return all;
  }

  static void require_valid(std::size_t ranks, const std::vector<transfer>& all) {
    if (ranks > max_ranks)
      detail::fail<limit_error>("a schedule has up to ", max_ranks, " ranks, not ", ranks);
    for (const transfer& t : all) {
      if (std::max(t.from, t.to) >= ranks)
        fail_at(t, "is out of range for ", ranks, " ranks, which start at 0");
      if (!std::isfinite(t.cost) || t.cost < 0)
        fail_at(t, "costs ", t.cost, "; a cost is finite, and 0 or more");
    }
  }

  [[noreturn]] static void fail_at(const transfer& t, auto... fault) {
    detail::fail<argument_error>("the transfer from rank ", t.from, " to ", t.to, " ", fault...);
  }

  void take(std::size_t ranks, std::vector<transfer> in_order) {
    all_ = std::move(in_order);
    orders_.assign(ranks, {});
    for (const transfer& t : all_) {
      for (const std::size_t rank : {t.from, t.to}) orders_[rank].push_back(t);
    }
  }

  std::vector<transfer> all_;
  std::vector<std::vector<transfer>> orders_;
};

}  // namespace lacuna::inline LACUNA_ABI
