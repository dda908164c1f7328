// What the policies that move whole slices share.
#pragma once

#include <limits>
#include <utility>

#include <lacuna/mpi/comm_policy.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Collective: the slices, without those that no rank needs anything of.
inline partition wanted_slices(const exchange_pattern& pattern) {
  return partition::from_local_size(pattern.group(), pattern.readers.empty() ? 0 : pattern.owners.size());
}

/// The base of an exchange that puts the wanted slices side by side, and picks its ghosts from them.
class whole_vector_exchange {
 public:
  /// Collective.
  explicit whole_vector_exchange(exchange_pattern given)
      : pattern_(std::move(given)), travelling_(wanted_slices(pattern_)) {
    if (travelling_.global_size() > std::numeric_limits<int>::max() / pattern_.item_bytes) {
      fail<limit_error>("this policy moves the whole vector, which at ", travelling_.global_size(),
                        " elements is past its limit of 2 GiB; use comm::overlap");
    }
    group().agree([&] {
      ghosts_.resize(pattern_.bytes_of(pattern_.sources));
      for (const auto& source : pattern_.sources) {
        for (const local_index item : source.items)
          needs_.items.push_back(to_local(travelling_.owned_by(source.rank).first + item));
      }
    });
  }

  void start(std::span<const std::byte> slice) {
    own_ = slice.first(travelling_.size() * pattern_.item_bytes);
  }

 protected:
  [[nodiscard]] const exchange_pattern& pattern() const { return pattern_; }
  [[nodiscard]] const mpi::communicator& group() const { return pattern_.group(); }
  [[nodiscard]] std::size_t whole_size() const { return travelling_.global_size(); }

  /// This rank's slice if it travels, and the positions of its ghosts in the whole.
  [[nodiscard]] std::span<const std::byte> own() const { return own_; }
  [[nodiscard]] const exchange_pattern::peer& needs() const { return needs_; }

  /// Set-up, on a rank that will hold the whole.
  void make_room() { whole_.resize(whole_size() * pattern_.item_bytes); }
  std::span<std::byte> whole() { return whole_; }
  std::span<std::byte> ghosts() { return ghosts_; }

  /// The part of the whole that some ranks own.
  std::span<std::byte> slices_of(index_range ranks) {
    const std::size_t first = travelling_.owned_by(ranks.first).first;
    const std::size_t last = travelling_.owned_by(ranks.last - 1).last;
    return whole().subspan(first * pattern_.item_bytes, (last - first) * pattern_.item_bytes);
  }
  std::span<std::byte> slice_of(std::size_t rank) { return slices_of({rank, rank + 1}); }

  void place_own() { std::ranges::copy(own_, slice_of(group().rank()).begin()); }

  std::span<const std::byte> pick_ghosts() {
    pattern_.pack(needs_, whole_.data(), ghosts_.data());
    return ghosts_;
  }

 private:
  exchange_pattern pattern_;
  partition travelling_;
  exchange_pattern::peer needs_;
  buffer<std::byte> whole_;
  buffer<std::byte> ghosts_;
  std::span<const std::byte> own_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
