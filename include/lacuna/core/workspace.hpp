// Scratch memory that outlives a solve.
#pragma once

#include <algorithm>
#include <any>
#include <atomic>
#include <vector>

#include <lacuna/core/buffer.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Keeps a solver's vectors for the next solve, which then touches no fresh pages. It fits any method, size
/// and number type, and serves one solve at a time.
class workspace {
 public:
  /// The memory that it holds.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t sum = 0;
    for (const slot& each : slots_) sum += each.bytes;
    return sum;
  }

  /// The use of a workspace by one solve.
  class lease {
   public:
    explicit lease(workspace& owner) : owner_(&owner) {
      if (owner.is_leased_.exchange(true))
        detail::fail<argument_error>("the workspace is in use by another solve; give each its own");
    }
    lease(const lease&) = delete;
    lease& operator=(const lease&) = delete;
    ~lease() { owner_->is_leased_ = false; }

    /// `count` uninitialised elements, which last as long as the lease.
    template <class T>
    T* take(std::size_t count) {
      // Staggered, as vectors a whole number of pages apart would compete for the same cache sets.
      const std::size_t stagger = taken_ % 16 * (256 / std::min<std::size_t>(sizeof(T), 256));
      if (taken_ == owner_->slots_.size()) owner_->slots_.emplace_back();
      slot& next = owner_->slots_[taken_++];
      auto* kept = std::any_cast<buffer<T>>(&next.elements);
      if (kept == nullptr || kept->size() < count + stagger) {
        next = {};
        kept = &next.elements.emplace<buffer<T>>(count + stagger);
        next.bytes = detail::bytes_of(*kept);
      }
      return kept->data() + stagger;
    }

   private:
    workspace* owner_;
    std::size_t taken_ = 0;
  };

 private:
  struct slot {
    std::any elements;
    std::size_t bytes = 0;
  };

  std::vector<slot> slots_;
  std::atomic<bool> is_leased_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI
