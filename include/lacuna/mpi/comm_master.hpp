// Communication through one rank.
#pragma once

#include <utility>
#include <vector>

#include <lacuna/mpi/whole_vector.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

class master_exchange : public whole_vector_exchange {
 public:
  master_exchange(exchange_pattern given, comm::payload choice, std::size_t master)
      : whole_vector_exchange(std::move(given)),
        master_(master),
        broadcasts_(choice == comm::payload::slices),
        collect_(group(), pattern().tag),
        serve_(group(), pattern().tag) {
    group().require_rank(master, "the master");
    const auto gets_whole = [&](const auto& items) {
      return sends_whole(choice, items.size(), whole_size());
    };
    holds_whole_ = is_master() || gets_whole(needs().items);
    auto orders = deliver<local_index>(group(), [&](by_rank<local_index>& out) {
      if (!broadcasts_ && !is_master()) out[master] = needs().items;
    });
    group().agree([&] {
      if (holds_whole_) make_room();
      if (is_master()) return plan_service(std::move(orders), gets_whole);
      if (!broadcasts_) serve_.receive(holds_whole_ ? whole() : ghosts(), master);
    });
  }

  std::span<const std::byte> finish() {
    if (is_master()) {
      collect_.start();
      place_own();
      collect_.finish();
      pattern().pack(customers_, whole().data(), packed_.data());
      if (broadcasts_) group().counters().count_sent(whole().size(), group().size() - 1);
    } else {
      send_bytes(group(), own(), master_, pattern().tag);
    }
    if (broadcasts_) group().broadcast(whole(), master_);
    serve_.start();
    serve_.finish();
    return holds_whole_ ? pick_ghosts() : ghosts();
  }

 private:
  [[nodiscard]] bool is_master() const { return group().rank() == master_; }

  void plan_service(by_rank<local_index> orders, function_ref<bool(const buffer<local_index>&)> gets_whole) {
    for (std::size_t r = 0; r < group().size(); ++r) {
      if (r != master_) collect_.receive(slice_of(r), r);
      if (orders[r].empty()) continue;
      gets_whole(orders[r]) ? serve_.send(whole(), r) : customers_.push_back({r, std::move(orders[r])});
    }
    packed_.resize(pattern().bytes_of(customers_));
    send_packed(serve_, pattern(), customers_, packed_.data());
  }

  std::size_t master_;
  bool broadcasts_;
  bool holds_whole_ = false;
  std::vector<exchange_pattern::peer> customers_;  // those that get only what they need
  buffer<std::byte> packed_;
  mpi::messages collect_;
  mpi::messages serve_;
};

}  // namespace detail

namespace comm {

/// The slices go to the rank `Master`, which may be a server that owns no rows. It broadcasts the whole
/// vector (`payload::slices`), or serves each rank what that needs.
template <payload Sends = payload::automatic, std::size_t Master = 0>
struct basic_master : detail::variant_of<detail::master_exchange, Sends, Master> {};

using master = basic_master<>;

}  // namespace comm
}  // namespace lacuna::inline LACUNA_ABI
