// What the tests of mpi/ share.
#pragma once

#include <catch2/catch.hpp>
#include <vector>

#include <lacuna/mpi/distributed_vector.hpp>
#include <lacuna/sparse/triplets.hpp>

#include "support/messages.hpp"
#include "support/systems.hpp"
#include "support/world.hpp"

namespace ranks {

inline lacuna::mpi::communicator world() {
  return lacuna::mpi::communicator(MPI_COMM_WORLD);
}

inline std::size_t rank() {
  return static_cast<std::size_t>(support::world_rank());
}

inline std::size_t size() {
  return static_cast<std::size_t>(support::world_size());
}

inline bool is_last() {
  return rank() + 1 == size();
}

/// This rank's share of triplets that are dealt out like cards, so that most are for other ranks' rows.
template <class T>
lacuna::triplets<T> dealt(const lacuna::triplets<T>& all) {
  lacuna::triplets<T> mine(all.rows(), all.cols());
  for (std::size_t k = rank(); k < all.size(); k += size()) mine.add(all[k].row, all[k].col, all[k].value);
  return mine;
}

/// Ranks own nothing and twice their share in turn, from rank `empty` on.
inline lacuna::partition uneven(std::size_t count, std::size_t empty) {
  const std::size_t owners = std::max<std::size_t>(1, (size() + empty) / 2);
  const bool owns = size() == 1 || rank() % 2 != empty;
  return lacuna::partition::from_local_size(world(),
                                            owns ? lacuna::even_part(count, owners, rank() / 2).size() : 0);
}

template <class T>
lacuna::distributed_vector<T> spread(const lacuna::partition& owners, const std::vector<T>& whole) {
  lacuna::distributed_vector<T> out(owners);
  out.generate([&](std::size_t i) { return whole[i]; });
  return out;
}

/// The whole vector, on every rank.
template <class T>
std::vector<T> collected(const lacuna::distributed_vector<T>& v) {
  std::vector<T> whole = v.gather();
  whole.resize(v.size());
  v.space().group().broadcast(std::span(whole));
  return whole;
}

/// Checks that this rank gets the error, and that the library can still talk afterwards.
template <class Error = lacuna::argument_error>
void check_error(lacuna::function_ref<void()> step, std::initializer_list<std::string_view> phrases) {
  support::check_error<Error>(step, phrases);
  world().barrier();
  std::size_t count = 1;
  world().sum(std::span(&count, 1));
  CHECK(count == size());
}

}  // namespace ranks
