// Blocking messages in a precomputed order.
#pragma once

#include <utility>
#include <vector>

#include <lacuna/mpi/comm_policy.hpp>
#include <lacuna/mpi/ping_pong.hpp>
#include <lacuna/ordering/transfer_schedule.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace comm {

/// When a rank multiplies by its ghosts.
enum class multiply : std::uint8_t { at_end, on_arrival };

/// What a schedule takes for the cost of a transfer: its elements, or a time that is measured at set-up.
enum class costs : std::uint8_t { counts, ping_pongs };

}  // namespace comm

namespace detail {

class schedule_exchange {
 public:
  static constexpr bool is_pairwise = true;

  schedule_exchange(exchange_pattern pattern, comm::payload choice, comm::multiply when, comm::costs costs)
      : pattern_(std::move(pattern)), choice_(choice), when_(when) {
    pattern_.group().agree([&] {
      for (const peer& source : pattern_.sources) steps_.push_back(step_with(false, source.rank));
    });
    order_by([](const step& s) { return static_cast<double>(s.bytes); });
    if (costs == comm::costs::ping_pongs) {
      buffer<std::byte> ball;
      pattern_.group().agree([&] {
        for (const step& s : steps_) ball.resize(std::max(ball.size(), ball_size(s.bytes)), std::byte{});
      });
      // In the first order, so that each pair has the link to itself as it will in a product.
      for (step& s : steps_)
        s.seconds = bounce(pattern_.group(), peer_of(s).rank, {ball.data(), ball_size(s.bytes)})(s.bytes);
      order_by([](const step& s) { return s.seconds; });
    }
    pattern_.group().agree([&] {
      ghosts_.resize(pattern_.bytes_of(pattern_.sources));
      // Packed elements on their way out, and whole slices on their way in.
      for (const step& s : steps_)
        scratch_.resize(std::max(scratch_.size(), s.sends == s.whole ? 0 : s.bytes));
    });
  }

  void start(std::span<const std::byte> slice) { slice_ = slice; }

  [[nodiscard]] bool reports_arrivals() const { return when_ == comm::multiply::on_arrival; }

  std::span<const std::byte> finish(arrival_hook arrived = {}) {
    for (const step& s : steps_) s.sends ? send(s) : receive(s, arrived);
    return ghosts_;
  }

 private:
  using peer = exchange_pattern::peer;

  struct step {
    bool sends;
    std::size_t peer;  // among the readers or the sources
    bool whole = false;
    std::size_t bytes = 0;
    double seconds = 0;
  };

  [[nodiscard]] const peer& peer_of(const step& s) const {
    return (s.sends ? pattern_.readers : pattern_.sources)[s.peer];
  }

  [[nodiscard]] step step_with(bool sends, std::size_t rank) const {
    const auto& peers = sends ? pattern_.readers : pattern_.sources;
    step s{sends,
           static_cast<std::size_t>(std::ranges::lower_bound(peers, rank, {}, &peer::rank) - peers.begin())};
    const std::size_t slice = pattern_.slice_bytes(sends ? pattern_.group().rank() : rank);
    s.whole = sends_whole(choice_, pattern_.bytes_of(peer_of(s)), slice);
    s.bytes = s.whole ? slice : pattern_.bytes_of(peer_of(s));
    return s;
  }

  // Each rank prices what it receives. Rank 0 makes the schedule, and tells each rank its order.
  void order_by(function_ref<double(const step&)> cost) {
    const mpi::communicator& group = pattern_.group();
    const auto wanted = deliver<transfer>(group, [&](by_rank<transfer>& out) {
      for (const step& s : steps_) {
        if (!s.sends) out[0].push_back({peer_of(s).rank, group.rank(), cost(s)});
      }
    });
    const auto orders = deliver<transfer>(group, [&](by_rank<transfer>& out) {
      if (group.rank() != 0) return;
      const auto all = joined(wanted);
      const transfer_schedule schedule(group.size(), {all.begin(), all.end()});
      for (std::size_t r = 0; r < group.size(); ++r)
        out[r].assign(schedule.order_of(r).begin(), schedule.order_of(r).end());
    });
    group.agree([&] {
      steps_.clear();
      for (const transfer& t : orders[0])
        steps_.push_back(t.from == group.rank() ? step_with(true, t.to) : step_with(false, t.from));
    });
  }

  void send(const step& s) {
    if (!s.whole) pattern_.pack(peer_of(s), slice_.data(), scratch_.data());
    send_bytes(pattern_.group(), s.whole ? slice_ : std::span(scratch_).first(s.bytes), peer_of(s).rank,
               pattern_.tag);
  }

  void receive(const step& s, arrival_hook arrived) {
    const peer& source = peer_of(s);
    const std::span<std::byte> place = pattern_.place_of(source, ghosts_.data());
    receive_bytes(pattern_.group(), s.whole ? std::span(scratch_).first(s.bytes) : place, source.rank,
                  pattern_.tag);
    if (s.whole) pattern_.pack(source, scratch_.data(), place.data());
    if (arrived) arrived({source.offset, source.offset + source.items.size()}, ghosts_.data());
  }

  exchange_pattern pattern_;
  comm::payload choice_;
  comm::multiply when_;
  std::vector<step> steps_;
  buffer<std::byte> ghosts_;
  buffer<std::byte> scratch_;
  std::span<const std::byte> slice_;
};

}  // namespace detail

namespace comm {

/// After the local product, each rank sends and receives one message at a time, in the order of a
/// `transfer_schedule`.
template <payload Sends = payload::automatic, multiply When = multiply::at_end, costs Costs = costs::counts>
struct basic_schedule : detail::variant_of<detail::schedule_exchange, Sends, When, Costs> {};

using schedule = basic_schedule<>;

}  // namespace comm
}  // namespace lacuna::inline LACUNA_ABI
