// Column indices, as narrow as each group of rows allows.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The columns of each 256 rows, counted from the leftmost that they use: in 16 bits if that reaches the
/// rightmost, else in 32. A far entry thus widens only its own group.
class column_groups {
 public:
  static constexpr std::size_t rows = 256;

  column_groups() = default;

  /// Room for `slots(g)` indices in group g, to be written through `with`.
  column_groups(const sparsity& a, std::size_t threads, function_ref<std::size_t(std::size_t)> slots)
      : groups_(divide_up(a.rows, rows)) {
    for_each_share(groups_.size(), parts_for(a.entries(), threads), [&](std::size_t, index_range share) {
      for (std::size_t g = share.first; g < share.last; ++g) {
        const index_range used = a.columns_used(piece(a.rows, rows, g));
        groups_[g] = {.base = to_local(used.first), .end = to_local(used.last), .start = 0};
      }
    });
    std::size_t narrow = 0;
    std::size_t wide = 0;
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      std::size_t& end = groups_[g].is_narrow() ? narrow : wide;
      groups_[g].start = to_local(end);
      end += slots(g);
    }
    narrow_.resize(narrow);
    wide_.resize(wide);
  }

  /// The columns of `a`, in its own order.
  column_groups(const sparsity& a, std::size_t threads)
      : column_groups(a, threads, [&](std::size_t g) { return a.span_of(piece(a.rows, rows, g)).size(); }) {
    for_each_group(a, threads, [&](std::size_t g, index_range entries) {
      with(g, [&]<class Index>(std::size_t base, Index* to) {
        transform_n(a.columns.data() + entries.first, entries.size(), to,
                    [base](local_index j) { return static_cast<Index>(j - base); });
      });
    });
  }

  /// The inverse: writes the columns of `a`, which has its offsets.
  void expand_into(sparsity& a, std::size_t threads) const {
    for_each_group(a, threads, [&](std::size_t g, index_range entries) {
      with(g, [&](std::size_t base, const auto* from) {
        transform_n(from, entries.size(), a.columns.data() + entries.first,
                    [base](local_index j) { return to_local(base) + j; });
      });
    });
  }

  /// Whether these are the columns of `a`, which has the same offsets.
  [[nodiscard]] bool matches(const sparsity& a, std::size_t threads) const {
    std::atomic<bool> same = true;
    for_each_group(a, threads, [&](std::size_t g, index_range entries) {
      with(g, [&](std::size_t base, const auto* own) {
        constexpr std::size_t step = 32;
        const local_index* const given = a.columns.data() + entries.first;
        local_index differing = 0;
        std::size_t k = 0;
        for (; k + step <= entries.size(); k += step) {
          for (std::size_t lane = 0; lane < step; ++lane)
            differing |= (to_local(base) + own[k + lane]) ^ given[k + lane];
        }
        for (; k < entries.size(); ++k) differing |= (to_local(base) + own[k]) ^ given[k];
        if (differing != 0) same = false;
      });
    });
    return same;
  }
  bool operator==(const column_groups&) const = default;

  /// Calls `use(base, indices)` for group `g`, whose k-th column is `base + indices[k]`.
  template <class Use>
  [[gnu::always_inline]] void with(std::size_t g, Use&& use) const {
    open(*this, g, use);
  }
  template <class Use>
  void with(std::size_t g, Use&& use) {
    open(*this, g, use);
  }

  /// How far right of its base group `g` reaches. In a banded matrix, the next group is the first to read x
  /// there.
  [[nodiscard]] std::size_t width(std::size_t g) const { return groups_[g].end - groups_[g].base; }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(groups_, narrow_, wide_); }

  [[nodiscard]] std::string describe() const {
    if (wide_.empty()) return "16-bit columns";
    return narrow_.empty() ? "32-bit columns" : "16-bit and 32-bit columns";
  }

 private:
  struct group {
    local_index base;
    local_index end;
    local_index start;  // of its indices

    [[nodiscard]] bool is_narrow() const { return end - base <= 0x1'0000; }
    bool operator==(const group&) const = default;
  };

  static void for_each_group(const sparsity& a, std::size_t threads,
                             function_ref<void(std::size_t, index_range)> visit) {
    for_each_row_share(a, threads, rows, [&](std::size_t, index_range share) {
      for_each_piece(share, rows, [&](index_range group) { visit(group.first / rows, a.span_of(group)); });
    });
  }

  template <class Self, class Use>
  [[gnu::always_inline]] static void open(Self& self, std::size_t g, Use& use) {
    const group& at = self.groups_[g];
    if (at.is_narrow()) {
      use(std::size_t{at.base}, self.narrow_.data() + at.start);
    } else {
      use(std::size_t{at.base}, self.wide_.data() + at.start);
    }
  }

  std::vector<group> groups_;
  buffer<std::uint16_t> narrow_;
  buffer<local_index> wide_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
