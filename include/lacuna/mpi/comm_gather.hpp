// The policies that give every rank the whole vector.
#pragma once

#include <bit>
#include <utility>
#include <vector>

#include <lacuna/mpi/whole_vector.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

class broadcast_exchange : public whole_vector_exchange {
 public:
  explicit broadcast_exchange(exchange_pattern given) : whole_vector_exchange(std::move(given)) {
    group().agree([&] { make_room(); });
  }

  std::span<const std::byte> finish() {
    place_own();
    group().counters().count_sent(own().size(), group().size() - 1);
    for (std::size_t r = 0; r < group().size(); ++r) group().broadcast(slice_of(r), r);
    return pick_ghosts();
  }
};

class allgather_exchange : public whole_vector_exchange {
 public:
  explicit allgather_exchange(exchange_pattern given) : whole_vector_exchange(std::move(given)) {
    group().agree([&] {
      make_room();
      for (std::size_t r = 0; r < group().size(); ++r) {
        counts_.push_back(mpi_int(slice_of(r).size()));
        offsets_.push_back(static_cast<int>(slice_of(r).data() - whole().data()));
      }
    });
  }

  std::span<const std::byte> finish() {
    if (whole().empty()) return {};
    group().counters().count_sent(own().size(), group().size() - 1);
    group().run(MPI_Allgatherv, MPI_Iallgatherv, own().data(), mpi_int(own().size()), MPI_BYTE,
                whole().data(), counts_.data(), offsets_.data(), MPI_BYTE);
    return pick_ghosts();
  }

 private:
  std::vector<int> counts_;
  std::vector<int> offsets_;
};

/// The ranks form a power of two of teams, of one or two. In round k, each team's first rank swaps all that
/// it has with the team whose number differs in bit k. A second rank hands in its slice and gets the whole.
class doubling_exchange : public whole_vector_exchange {
 public:
  explicit doubling_exchange(exchange_pattern given) : whole_vector_exchange(std::move(given)) {
    group().agree([&] {
      make_room();
      plan_rounds();
    });
  }

  std::span<const std::byte> finish() {
    place_own();
    for (mpi::messages& round : rounds_) {
      round.start();
      round.finish();
    }
    return pick_ghosts();
  }

 private:
  void plan_rounds() {
    const std::size_t rank = group().rank();
    const std::size_t teams = std::bit_floor(group().size());
    const auto members = [&](std::size_t team) { return even_part(group().size(), teams, team); };
    const auto held_by = [&](std::size_t team, std::size_t width) {
      const std::size_t first = team / width * width;
      return slices_of({members(first).first, members(first + width - 1).last});
    };
    const auto next_round = [&]() -> mpi::messages& { return rounds_.emplace_back(group(), pattern().tag); };
    std::size_t team = 0;
    while (!members(team).contains(rank)) ++team;
    if (rank != members(team).first) {
      next_round().send(slice_of(rank), rank - 1);
      return next_round().receive(whole(), rank - 1);
    }
    const bool paired = members(team).size() == 2;
    if (paired) next_round().receive(slice_of(rank + 1), rank + 1);
    for (std::size_t width = 1; width < teams; width *= 2) {
      mpi::messages& round = next_round();
      round.receive(held_by(team ^ width, width), members(team ^ width).first);
      round.send(held_by(team, width), members(team ^ width).first);
    }
    if (paired) next_round().send(whole(), rank + 1);
  }

  std::vector<mpi::messages> rounds_;
};

}  // namespace detail

namespace comm {

/// Each rank broadcasts its slice in turn.
struct broadcast : detail::variant_of<detail::broadcast_exchange> {};

/// One `MPI_Allgatherv`.
struct allgather : detail::variant_of<detail::allgather_exchange> {};

/// The same by recursive doubling, in about log2 p rounds of messages.
struct allgather_doubling : detail::variant_of<detail::doubling_exchange> {};

}  // namespace comm
}  // namespace lacuna::inline LACUNA_ABI
