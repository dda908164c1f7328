// Passing blocks round a ring of ranks: the parts that all policies and all users of a ring share.
#pragma once

#include <array>
#include <span>

#include <lacuna/mpi/comm_policy.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A rank's neighbours, and the two buffers that arriving blocks alternate between.
class ring_link {
 public:
  explicit ring_link(const rotation_pattern& pattern)
      : rank_(pattern.group.rank()), size_(pattern.group.size()) {
    for (std::size_t k = 0; k < std::min(buffers_.size(), size_ - 1); ++k)
      buffers_[k].resize(pattern.largest_block);
  }

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t next() const { return (rank_ + 1) % size_; }
  [[nodiscard]] std::size_t previous() const { return (rank_ + size_ - 1) % size_; }

  /// Room for an arriving block, in the buffer that `leaving` is not in.
  std::span<std::byte> room_beside(std::span<const std::byte> leaving, std::size_t bytes) {
    return std::span(buffers_[size_ > 2 && leaving.data() == buffers_[0].data() ? 1 : 0]).first(bytes);
  }

 private:
  std::size_t rank_;
  std::size_t size_;
  std::array<buffer<std::byte>, 2> buffers_;
};

/// Calls `use(owner, block)` on every rank's block as it passes, this rank's own first. Each index of
/// `owners` stands for `index_bytes` of a block. The last block is not passed on, so p - 1 transfers do.
template <class Rotation>
void go_round(Rotation& ring, const partition& owners, std::size_t index_bytes,
              std::span<const std::byte> block,
              function_ref<void(std::size_t, std::span<const std::byte>)> use) {
  const std::size_t ranks = owners.group().size();
  std::size_t owner = owners.group().rank();
  for (std::size_t step = 1; step < ranks; ++step) {
    const std::size_t coming = (owner + ranks - 1) % ranks;
    ring.start(block, owners.owned_by(coming).size() * index_bytes);
    use(owner, block);
    block = ring.finish();
    owner = coming;
  }
  use(owner, block);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
