// Which rank owns which indices.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include <lacuna/core/vectors.hpp>
#include <lacuna/mpi/reduce.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Consecutive ranges of global indices, one for each rank in order; some may be empty. It is also the
/// `space` of the vectors that are split this way. Copies are cheap.
class partition {
 public:
  /// Collective. The first `size % ranks` ranks get one index more; with a `block`, one block more, and
  /// the last rank takes what is left over from whole blocks.
  static partition even(const mpi::communicator& group, std::size_t size, std::size_t block = 1) {
    group.require_same_everywhere(size, "the global size");
    group.require_same_everywhere(block, "the block size");
    if (block == 0) detail::fail<argument_error>("a block needs at least one index");
    if (static_cast<std::ptrdiff_t>(size) < 0) {
      detail::fail<argument_error>("cannot split the negative size ", static_cast<std::ptrdiff_t>(size));
    }
    std::vector<std::size_t> starts(group.size() + 1, size);
    for (std::size_t r = 0; r < group.size(); ++r)
      starts[r] = even_part(size / block, group.size(), r).first * block;
    return {group, std::move(starts)};
  }

  /// Collective. Each rank says how many indices it owns.
  static partition from_local_size(const mpi::communicator& group, std::size_t size) {
    std::vector<std::size_t> starts = group.all_gather<std::size_t>({&size, 1});
    for (const std::size_t each : starts) {
      if (static_cast<std::ptrdiff_t>(each) < 0) {
        detail::fail<argument_error>("a rank cannot own ", static_cast<std::ptrdiff_t>(each), " indices");
      }
    }
    starts.push_back(0);
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    return {group, std::move(starts)};
  }

  /// Collective. Every rank passes how many indices each rank owns.
  template <index_list Sizes = detail::listed_indices>
  static partition from_sizes(const mpi::communicator& group, const Sizes& sizes) {
    const std::vector<std::size_t> all = detail::as_indices(sizes);
    group.require_same_everywhere(all, "the sizes of the partition");
    if (all.size() != group.size())
      detail::fail<argument_error>("a partition got ", all.size(), " sizes for ", group.size(), " ranks");
    return from_local_size(group, all[group.rank()]);
  }

  /// The same indices, all on one rank.
  [[nodiscard]] partition all_on(std::size_t root) const {
    group_.require_rank(root, "the root");
    return with_starts([&](std::size_t r) { return r <= root ? 0 : global_size(); });
  }

  /// Some of the indices, on the ranks that own them here, and counted from 0.
  [[nodiscard]] partition sub(index_range some) const {
    if (some.first > some.last || some.last > global_size()) {
      detail::fail<argument_error>("indices [", some.first, ", ", some.last, ") are out of range for length ",
                                   global_size());
    }
    return with_starts(
        [&](std::size_t r) { return std::clamp((*starts_)[r], some.first, some.last) - some.first; });
  }

  [[nodiscard]] const mpi::communicator& group() const { return group_; }
  [[nodiscard]] std::size_t global_size() const { return starts_->back(); }

  /// The indices of one rank, and those of this rank.
  [[nodiscard]] index_range owned_by(std::size_t rank) const {
    return {(*starts_)[rank], (*starts_)[rank + 1]};
  }
  [[nodiscard]] index_range owned() const { return owned_by(group_.rank()); }
  [[nodiscard]] std::size_t first() const { return owned().first; }
  [[nodiscard]] std::size_t size() const { return owned().size(); }

  /// The most indices that any rank owns.
  [[nodiscard]] std::size_t largest_size() const {
    std::size_t most = 0;
    for (std::size_t r = 0; r < group_.size(); ++r) most = std::max(most, owned_by(r).size());
    return most;
  }

  /// The rank that owns `index`, which must be below `global_size()`.
  [[nodiscard]] std::size_t owner_of(std::size_t index) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(*starts_, index) - starts_->begin()) - 1;
  }

  /// The same, for an index that may be wrong.
  [[nodiscard]] std::size_t checked_owner_of(std::size_t index) const {
    if (index >= global_size()) {
      detail::fail<argument_error>("index ", static_cast<std::ptrdiff_t>(index),
                                   " is out of range for length ", global_size(), "; indices start at 0");
    }
    return owner_of(index);
  }

  /// The threads for vector work in this space, and the same partition with another number of them.
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] partition with_threads(std::size_t threads) const {
    partition copy = *this;
    copy.threads_ = thread_count(threads);
    return copy;
  }

  /// The same partition, whose dot products, norms and solvers add up as `Reduce` says.
  template <reduction_policy Reduce>
  [[nodiscard]] partition with_reduction() const {
    return with_reduction(any_reduction::of<Reduce>());
  }
  [[nodiscard]] partition with_reduction(const any_reduction& policy) const {
    partition copy = *this;
    copy.exact_ = policy.is_exact;
    copy.sum_ = policy.over_ranks;
    return copy;
  }
  [[nodiscard]] bool is_exact() const { return exact_; }

  template <class T>
  void sum(std::span<T> values) const {
    sum_ == nullptr ? group_.sum(values) : sum_(group_, mpi::partial_sums(values, group_.context().scratch));
  }
  /// `sum`, which may go on in the background until `pending.wait()`. It does where MPI itself adds up.
  using pending_sum = mpi::pending_sum;
  template <class T>
  void start_sum(std::span<T> values, pending_sum& pending) const {
    if constexpr (detail::mpi_arithmetic<real_t<T>>) {
      if (sum_ == nullptr) return pending.start(group_, values);
    }
    sum(values);
  }

  template <class T>
  void max(std::span<T> values) const {
    group_.max(values);
  }
  void agree(function_ref<void()> step) const { group_.agree(step); }

  /// Collective: throws unless all ranks pass the same split. `what` names its indices.
  void require_agreed(std::string_view what) const {
    group_.require_same_everywhere(*starts_, detail::text("how the ", what, " are split"));
  }

  /// Every rank knows both partitions in full, so all throw or none does, without a message between them.
  void require_same(const partition& other, std::string_view vector, std::string_view owner) const {
    if (*this == other) return;
    serial_space(global_size(), 1).require_same({other.global_size(), 1}, vector, owner);
    detail::fail<argument_error>(vector,
                                 group_ == other.group_ ? " is split among the ranks in another way"
                                                        : " lives on another communicator",
                                 " than ", owner, " needs");
  }

  friend bool operator==(const partition& a, const partition& b) {
    return a.group_ == b.group_ && (a.starts_ == b.starts_ || *a.starts_ == *b.starts_);
  }

 private:
  partition(mpi::communicator group, std::vector<std::size_t> starts)
      : group_(std::move(group)),
        starts_(std::make_shared<const std::vector<std::size_t>>(std::move(starts))) {}

  [[nodiscard]] partition with_starts(function_ref<std::size_t(std::size_t)> start_of) const {
    std::vector<std::size_t> starts(starts_->size());
    for (std::size_t r = 0; r < starts.size(); ++r) starts[r] = start_of(r);
    partition copy = *this;
    copy.starts_ = std::make_shared<const std::vector<std::size_t>>(std::move(starts));
    return copy;
  }

  mpi::communicator group_;
  std::shared_ptr<const std::vector<std::size_t>> starts_;
  std::size_t threads_ = thread_count();
  void (*sum_)(const mpi::communicator&, const mpi::partial_sums&) = nullptr;
  bool exact_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI
