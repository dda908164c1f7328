// Compressed rows of dense blocks.
#pragma once

#include <algorithm>
#include <array>

#include <lacuna/sparse/block_kernel.hpp>
#include <lacuna/sparse/block_layout.hpp>
#include <lacuna/sparse/format.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Blocks whose size is one of `Sizes`. Only the product is compiled for each.
template <storable Value, std::size_t... Sizes>
class block_rows {
 public:
  static constexpr std::array<std::size_t, sizeof...(Sizes)> sizes{Sizes...};

  block_rows(const compressed_rows<Value>& a, const matrix_options& options,
             std::size_t size = sizes.front()) {
    stray_positions found;
    layout_ = {a, size, options.threads, found};
    require_fill(name(), static_cast<double>(layout_.slots()), a.entries(), options);
    strays_ = {a, found};
    if (layout_.slots() + strays_.size() != a.entries()) layout_.mark_entries(a, options.threads);
    fill(a, options);
  }

  void fill(const compressed_rows<Value>& a, const matrix_options& options) {
    const std::size_t area = layout_.size * layout_.size;
    values_.resize(layout_.slots() + block_slack);
    std::fill_n(values_.rbegin(), block_slack, Value(0));
    Value* const to = values_.data();
    const Value* const from = a.values.data();
    layout_.for_each_slot(
        a, options.threads,
        [=, this](index_range blocks) {
          if (!layout_.present.empty())
            std::fill(to + blocks.first * area, to + blocks.last * area, Value(0));
        },
        [=](std::size_t block, std::size_t slot, std::size_t k) { to[block * area + slot] = from[k]; });
    strays_.fill(a);
  }

  template <number T>
  void multiply(index_range rows, const product<T>& p) const {
    const std::size_t size = layout_.size;
    for_each_piece(rows, 256 * size, [&](index_range some) {
      const index_range blocks{some.first / size, some.last / size};
      ((size == Sizes ? multiply_blocks<Sizes, order::column_major, true>(
                            blocks, layout_.offsets.data(), layout_.columns.data(), values_.data(), p)
                      : void()),
       ...);
      p.clear({blocks.last * size, some.last});
      strays_.add_to(some, p);
    });
  }

  template <number T, class Reader>
  void add_transposed(index_range rows, index_range /*cols*/, const product<T> p, Reader read) const {
    const std::size_t size = layout_.size;
    ((size == Sizes
          ? add_transposed_blocks<Sizes>({rows.first / size, rows.last / size}, layout_.offsets.data(),
                                         layout_.columns.data(), values_.data(), p, read)
          : void()),
     ...);
    strays_.add_transposed(rows, p, read);
  }

  template <class Visit>
  void visit_row(std::size_t i, Visit&& visit) const {
    const std::size_t size = sizes.size() == 1 ? sizes.front() : layout_.size;
    if (const std::size_t b = i / size; b < layout_.block_rows()) {
      for (std::size_t block = layout_.offsets[b]; block < layout_.offsets[b + 1]; ++block) {
        for (std::size_t c = 0, slot = i - b * size; c < size; ++c, slot += size) {
          if (layout_.is_entry(block, slot))
            visit(layout_.columns[block] * size + c, values_[block * size * size + slot]);
        }
      }
    }
    strays_.visit_row(i, visit);
  }

  [[nodiscard]] std::size_t granule() const { return layout_.size; }
  [[nodiscard]] std::size_t bytes() const { return layout_.bytes() + bytes_of(values_) + strays_.bytes(); }
  [[nodiscard]] std::string describe() const {
    return text(name(), ": ", layout_.columns.size(), " blocks", strays_.describe());
  }

  /// Where each block row starts in `block_columns()`, and where the last ends.
  [[nodiscard]] std::span<const local_index> block_offsets() const { return layout_.offsets; }
  [[nodiscard]] std::span<const local_index> block_columns() const { return layout_.columns; }

  /// The blocks, each by columns, if they hold the whole matrix and nothing else. Otherwise empty.
  [[nodiscard]] std::span<const Value> full_blocks() const {
    return std::span(values_).first(layout_.present.empty() && strays_.size() == 0 ? layout_.slots() : 0);
  }

 private:
  [[nodiscard]] std::string name() const { return text("bcsr<", layout_.size, ">"); }

  block_layout layout_;
  buffer<Value> values_;
  strays<Value> strays_;
};

}  // namespace detail

/// Compressed rows of dense `B` x `B` blocks. A product reads one value per slot and 4 bytes per block.
/// It suits systems with `B` unknowns per cell or node. Rows and columns past the last whole block, and
/// very long rows, are kept apart.
template <std::size_t B>
  requires(B > 0)
struct bcsr {
  /// A partition among ranks keeps this many rows together.
  static constexpr std::size_t block_size = B;

  template <storable Value>
  using storage = detail::block_rows<Value, B>;
};

}  // namespace lacuna::inline LACUNA_ABI
