// Moving something from one split among the ranks to another, such as to one rank and back.
// Each index stands for `width` consecutive items: one for a vector, a column for a matrix.
#pragma once

#include <span>
#include <vector>

#include <lacuna/core/buffer.hpp>
#include <lacuna/mpi/partition.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Throws unless two partitions split the same indices among the same ranks.
inline void require_same_indices(const partition& from, const partition& to) {
  if (from.group() != to.group()) fail<argument_error>("cannot redistribute to another communicator");
  if (from.global_size() != to.global_size()) {
    fail<argument_error>("cannot redistribute ", from.global_size(), " indices by a partition of ",
                         to.global_size());
  }
}

/// Collective. `room()` gives this rank's part under `to`, and may throw.
template <sendable T>
void redistribute(const partition& from, std::span<const T> mine, const partition& to,
                  function_ref<std::span<T>()> room, std::size_t width = 1) {
  mpi::messages post(from.group(), mpi::communicator::one_off_tag);
  const auto part = [width](auto items, const partition& here, index_range there) {
    const index_range both = intersection(here.owned(), there);
    return both.empty() ? items.first(0)
                        : items.subspan((both.first - here.first()) * width, both.size() * width);
  };
  from.agree([&] {
    require_same_indices(from, to);
    const std::span<T> target = room();
    for (std::size_t r = 0; r < from.group().size(); ++r) {
      post.receive(std::as_writable_bytes(part(target, to, from.owned_by(r))), r);
      post.send(std::as_bytes(part(mine, from, to.owned_by(r))), r);
    }
  });
  from.require_agreed("elements");
  to.require_agreed("elements");
  post.run_once();
}

/// Collective: the whole on `root`, and nothing elsewhere.
template <sendable T>
std::vector<T> gather(const partition& owners, std::span<const T> mine, std::size_t root,
                      std::size_t width = 1) {
  owners.group().require_root(root);
  const partition rooted = owners.all_on(root);
  std::vector<T> whole;
  const auto room = [&] {
    require_memory(static_cast<double>(rooted.size()) * static_cast<double>(width * sizeof(T)),
                   "gathering on one rank");
    whole.resize(rooted.size() * width);
    return std::span(whole);
  };
  redistribute<T>(owners, mine, rooted, room, width);
  return whole;
}

/// Collective. Only the root's `whole` is read.
template <sendable T>
void scatter(std::span<const T> whole, std::size_t root, const partition& owners, std::span<T> mine,
             std::size_t width = 1) {
  owners.group().require_root(root);
  const auto room = [&] {
    const std::size_t places = owners.global_size() * width;
    if (owners.group().rank() == root && whole.size() != places)
      fail<argument_error>("cannot scatter ", whole.size(), " values over ", places, " places");
    return mine;
  };
  redistribute<T>(owners.all_on(root), whole, owners, room, width);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
