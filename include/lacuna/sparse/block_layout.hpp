// The pattern of the `bcsr` format, for a block size known at run time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <lacuna/sparse/block_pattern.hpp>
#include <lacuna/sparse/strays.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Finds the blocks of a pattern. Long rows, and the last rows and columns if they fill no whole block,
/// are left to the strays.
class block_finder {
 public:
  block_finder(const sparsity& a, std::size_t size)
      : a_(&a),
        size_(size),
        limit_(long_row_limit(a)),
        whole_rows_(a.rows / size * size),
        whole_cols_(a.cols / size * size) {}

  /// The positions of the entries of row `i` that lie in blocks. Its strays follow them.
  [[nodiscard]] index_range blocked(std::size_t i) const {
    const index_range row = a_->row(i);
    if (i >= whole_rows_ || row.size() > limit_) return {row.first, row.first};
    return row.empty() || a_->columns[row.last - 1] < whole_cols_
               ? row
               : index_range{row.first, a_->lower_bound(i, whole_cols_)};
  }

  /// Appends the block columns of a block row, ascending, and returns how many entries they hold.
  std::size_t append_columns(std::size_t block_row, buffer<local_index>& out) const {
    std::size_t entries = 0;
    const auto columns_of = [&](std::size_t i) {
      const std::size_t length = blocked(i).size();
      entries += length;
      return a_->columns_of(i).first(length);
    };
    append_block_columns({block_row * size_, (block_row + 1) * size_}, size_, columns_of, out);
    return entries;
  }

 private:
  const sparsity* a_;
  std::size_t size_;
  std::size_t limit_;
  std::size_t whole_rows_;
  std::size_t whole_cols_;
};

/// Compressed rows of blocks, each stored by columns, and which of their slots are entries.
struct block_layout {
  std::size_t size = 1;
  buffer<local_index> offsets;
  buffer<local_index> columns;
  buffer<std::uint8_t> present;  // a bit per slot, in whole bytes per block; empty if all blocks are full

  block_layout() = default;

  block_layout(const sparsity& a, std::size_t block_size, std::size_t threads, stray_positions& strays)
      : size(block_size), offsets(a.rows / size + 1, 0) {
    const block_finder finder(a, size);
    std::vector<buffer<local_index>> found(threads);
    strays.resize(threads);
    for_each_row_share(a, threads, size, [&](std::size_t part, index_range share) {
      for (std::size_t b = share.first / size; b < share.last / size; ++b) {
        const std::size_t before = found[part].size();
        finder.append_columns(b, found[part]);
        offsets[b + 1] = to_local(found[part].size() - before);
      }
      for (std::size_t i = share.first; i < share.last; ++i)
        mark_strays(strays[part], {finder.blocked(i).last, a.offsets[i + 1]});
    });
    counts_to_offsets(offsets);
    columns.reserve(offsets.back());
    for (const auto& some : found) columns.insert(columns.end(), some.begin(), some.end());
  }

  [[nodiscard]] std::size_t block_rows() const { return offsets.size() - 1; }
  [[nodiscard]] std::size_t slots() const { return columns.size() * size * size; }

  /// Notes which slots are entries, for a layout that has padding.
  void mark_entries(const sparsity& a, std::size_t threads) {
    present.assign(columns.size() * mask_bytes(), 0);
    for_each_slot(
        a, threads, [](index_range) {},
        [&](std::size_t block, std::size_t slot, std::size_t) {
          present[block * mask_bytes() + slot / 8] |= static_cast<std::uint8_t>(1U << (slot % 8));
        });
  }

  [[nodiscard]] bool is_entry(std::size_t block, std::size_t slot) const {
    return present.empty() || (present[block * mask_bytes() + slot / 8] >> (slot % 8) & 1) != 0;
  }

  /// For each block row, calls `start(blocks)` and then `visit(block, slot, position)` on its entries.
  template <class Start, class Visit>
  void for_each_slot(const sparsity& a, std::size_t threads, const Start& start, const Visit& visit) const {
    const block_finder finder(a, size);
    for_each_row_share(a, threads, size, [&, n = size](std::size_t, index_range share) {
      for (std::size_t b = share.first / n; b < share.last / n; ++b) {
        start(index_range{offsets[b], offsets[b + 1]});
        for (std::size_t r = 0; r < n; ++r) {
          const index_range entries = finder.blocked(b * n + r);
          std::size_t k = entries.first;
          const bool is_full = entries.size() == (offsets[b + 1] - offsets[b]) * n;
          for (std::size_t block = offsets[b]; is_full && k < entries.last; ++block) {
            for (std::size_t slot = r; slot < n * n; slot += n) visit(block, slot, k++);
          }
          for (std::size_t block = offsets[b]; k < entries.last; ++block) {
            const std::size_t left = columns[block] * n;
            for (; k < entries.last && a.columns[k] < left + n; ++k)
              visit(block, (a.columns[k] - left) * n + r, k);
          }
        }
      }
    });
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(offsets, columns, present); }

 private:
  [[nodiscard]] std::size_t mask_bytes() const { return divide_up(size * size, 8); }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
