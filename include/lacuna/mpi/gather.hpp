// Moving something that is split among the ranks to one of them, and back.
#pragma once

#include <span>
#include <vector>

#include <lacuna/mpi/messages.hpp>
#include <lacuna/mpi/partition.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Each index of `owners` stands for `width` consecutive items: one for a vector, a column for a matrix.
template <sendable T>
class rooted_transfer {
 public:
  rooted_transfer(const partition& owners, std::size_t width, std::size_t root)
      : owners_(&owners), width_(width), root_(root), post_(owners.group(), owners.group().next_tag()) {
    owners.group().require_same_everywhere(root, "the root");
    if (root >= owners.group().size())
      fail<argument_error>("there is no rank ", root, " among ", owners.group().size());
  }

  /// The whole on the root, and nothing elsewhere.
  std::vector<T> gather(std::span<const T> mine) {
    std::vector<T> whole;
    owners_->agree([&] {
      if (is_root()) require_memory(static_cast<double>(total()) * sizeof(T), "gathering on one rank");
      whole.resize(is_root() ? total() : 0);
      for_each_slice(std::span<T>(whole), [&](std::span<T> slice, std::size_t r) {
        post_.receive(std::as_writable_bytes(slice), r);
      });
      post_.send(std::as_bytes(mine), root_);
    });
    post_.run_once();
    return whole;
  }

  /// Only the root's `whole` is read.
  void scatter(std::span<const T> whole, std::span<T> mine) {
    owners_->agree([&] {
      if (is_root() && whole.size() != total())
        fail<argument_error>("cannot scatter ", whole.size(), " values over ", total(), " places");
      post_.receive(std::as_writable_bytes(mine), root_);
      for_each_slice(whole,
                     [&](std::span<const T> slice, std::size_t r) { post_.send(std::as_bytes(slice), r); });
    });
    post_.run_once();
  }

 private:
  [[nodiscard]] bool is_root() const { return owners_->group().rank() == root_; }
  [[nodiscard]] std::size_t total() const { return owners_->global_size() * width_; }

  template <class Item, class Visit>
  void for_each_slice(std::span<Item> whole, const Visit& visit) const {
    for (std::size_t r = 0; is_root() && r < owners_->group().size(); ++r) {
      const index_range owned = owners_->owned_by(r);
      visit(whole.subspan(owned.first * width_, owned.size() * width_), r);
    }
  }

  const partition* owners_;
  std::size_t width_;
  std::size_t root_;
  mpi::messages post_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
