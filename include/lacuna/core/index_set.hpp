// A set of global indices, numbered in ascending order.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/index.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Its memory follows the number of indices, however large or far apart they are.
class index_set {
 public:
  index_set() = default;

  /// The distinct values of `index_at(k)` for k below `count`.
  template <class IndexAt>
  index_set(std::size_t count, const IndexAt& index_at) {
    // A table of the indices last seen keeps most repeats out of the sort. A slot starts with an index that
    // belongs to another.
    std::vector<std::size_t> seen(std::bit_ceil(std::clamp<std::size_t>(count / 2, 2, 1U << 21U)));
    std::iota(seen.rbegin(), seen.rend(), std::size_t{0});
    for (std::size_t k = 0; k < count; ++k) {
      const std::size_t index = index_at(k);
      const std::size_t slot = (index ^ (index >> 21U) ^ (index >> 42U)) & (seen.size() - 1);
      if (std::exchange(seen[slot], index) != index) sorted_.push_back(index);
    }
    if (!std::ranges::is_sorted(sorted_)) std::ranges::sort(sorted_);
    sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
    sorted_.shrink_to_fit();
    if (!sorted_.empty()) make_buckets();
  }

  [[nodiscard]] std::span<const std::size_t> all() const { return sorted_; }
  [[nodiscard]] std::size_t size() const { return sorted_.size(); }
  [[nodiscard]] std::size_t operator[](std::size_t place) const { return sorted_[place]; }
  [[nodiscard]] std::size_t bytes() const { return bytes_of(sorted_, starts_); }

  /// How many are below `index`, which is its place if it is one of them.
  [[nodiscard]] std::size_t place_of(std::size_t index) const {
    if (sorted_.empty() || index <= sorted_.front()) return 0;
    if (index > sorted_.back()) return size();
    const std::size_t bucket = bucket_of(index);
    const std::size_t* const all = sorted_.data();
    return static_cast<std::size_t>(
        std::lower_bound(all + starts_[bucket], all + starts_[bucket + 1], index) - all);
  }

  [[nodiscard]] bool contains(std::size_t index) const {
    const std::size_t place = place_of(index);
    return place < size() && sorted_[place] == index;
  }

 private:
  [[nodiscard]] std::size_t bucket_of(std::size_t index) const { return (index - sorted_.front()) >> shift_; }

  // Equal ranges of indices, about as many as there are indices.
  void make_buckets() {
    if (size() > max_local_entries)
      fail<limit_error>("a rank keeps track of up to ", max_local_entries, " indices");
    shift_ = static_cast<unsigned>(std::bit_width((sorted_.back() - sorted_.front()) / size() / 2));
    starts_.assign(bucket_of(sorted_.back()) + 2, 0);
    for (const std::size_t index : sorted_) ++starts_[bucket_of(index) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  std::vector<std::size_t> sorted_;
  std::vector<local_index> starts_;
  unsigned shift_ = 0;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
