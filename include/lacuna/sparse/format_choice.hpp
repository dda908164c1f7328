// Which format suits a pattern, from a model of what each would cost. Nothing is timed, so it repeats.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <lacuna/sparse/block_layout.hpp>
#include <lacuna/sparse/diagonal_layout.hpp>
#include <lacuna/sparse/slice_layout.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A format and its estimated cost per entry, in bytes read or the time that reading them would take.
struct format_candidate {
  enum family : std::uint8_t { diagonals, blocks, slices, rows };

  family kind;
  std::size_t block_size;
  double fill;  // values stored per entry
  double cost;

  [[nodiscard]] std::string name() const {
    if (kind == blocks) return text("bcsr<", block_size, ">");
    return kind == diagonals ? "diag" : kind == slices ? "sell" : "csr";
  }
};

class format_costs {
 public:
  format_costs(const sparsity& a, std::size_t value_bytes)
      : a_(&a),
        value_(static_cast<double>(value_bytes)),
        entries_(static_cast<double>(std::max<std::size_t>(a.entries(), 1))),
        rows_per_entry_(static_cast<double>(a.rows) / entries_) {}

  [[nodiscard]] format_candidate rows() const {
    return {format_candidate::rows, 1, 1, value_ + indexed_load + scalar_loop + loop_exit * rows_per_entry_};
  }

  [[nodiscard]] format_candidate slices() const {
    // Sorting leaves about a tenth of padding, but a last slice is padded to its full height.
    const auto height = static_cast<double>(round_up(a_->rows, slice_layout::height));
    const double fill = 1.1 * height / static_cast<double>(std::max<std::size_t>(a_->rows, 1));
    return {format_candidate::slices, 1, fill,
            fill * (value_ + indexed_load) + 4 * rows_per_entry_ + start_up / entries_};
  }

  [[nodiscard]] format_candidate diagonals() const {
    const diagonal_census census(*a_);
    const double fill = census.slots(a_->rows) / entries_;
    const double edges = start_up * static_cast<double>(census.offsets.size()) / entries_;
    const double stray = 1 - census.covered;
    return {format_candidate::diagonals, 1, fill + stray,
            fill * value_ + stray * (value_ + indexed_load + loop_exit) + edges};
  }

  [[nodiscard]] format_candidate blocks(std::size_t size) const {
    const block_finder finder(*a_, size);
    buffer<local_index> columns;
    std::size_t entries = 0;
    for_each_sample(a_->rows / size, [&](std::size_t b) { entries += finder.append_columns(b, columns); });
    const auto side = static_cast<double>(size);
    const double fill =
        entries == 0 ? side * side
                     : static_cast<double>(columns.size()) * side * side / static_cast<double>(entries);
    // Each column of a block takes a multiplication or two, however short it is.
    const double per_slot = value_ + 4 / (side * side) + (size % 2 == 0 ? 6 : 12) / side;
    return {format_candidate::blocks, size, fill, fill * per_slot + loop_exit * rows_per_entry_ / side};
  }

  /// Whether a candidate takes no more memory than plain compressed rows with 32-bit indices.
  [[nodiscard]] bool is_compact(const format_candidate& c) const {
    return c.fill * value_ <= std::max(value_, 8.0) + 4 + 4 * rows_per_entry_;
  }

 private:
  static constexpr double indexed_load = 6;  // an index, and a load of x through it
  static constexpr double scalar_loop = 3;
  static constexpr double loop_exit = 24;
  static constexpr double start_up = 1000;  // of a window of slices, or of a diagonal at the edges

  const sparsity* a_;
  double value_;
  double entries_;
  double rows_per_entry_;
};

/// The cheapest of the block sizes `sizes`.
inline format_candidate best_blocks(const format_costs& costs, std::span<const std::size_t> sizes) {
  std::vector<format_candidate> all;
  for (const std::size_t size : sizes) all.push_back(costs.blocks(size));
  return std::ranges::min(all, {}, &format_candidate::cost);
}

/// Fewer say too little about blocks, and would gain nothing from them.
inline constexpr std::size_t least_rows_for_blocks = 256;

/// The largest block size that has a kernel of its own and whose blocks a sample finds full, or else 1.
inline std::size_t likely_block_size(const sparsity& a, double most_fill) {
  if (a.rows < least_rows_for_blocks) return 1;
  for (const std::size_t size : {6U, 5U, 4U, 3U, 2U}) {
    // One row that is not made of them rules out full blocks, and spares the sample.
    if (most_fill == 1 && (a.row(0).size() % size != 0 || a.row(a.rows / 2).size() % size != 0)) continue;
    if (a.rows % size == 0 && format_costs(a, 1).blocks(size).fill <= most_fill) return size;
  }
  return 1;
}

/// The cheapest compact format, and a sentence that gives the reason.
inline std::pair<format_candidate, std::string> choose_format(const sparsity& a, std::size_t value_bytes,
                                                              double max_fill,
                                                              std::span<const std::size_t> block_sizes) {
  const format_costs costs(a, value_bytes);
  format_candidate best = costs.rows();
  std::string reason = "it has the lowest estimated cost per entry of the formats that fit:";
  for (const format_candidate& c :
       {costs.diagonals(), best_blocks(costs, block_sizes), costs.slices(), costs.rows()}) {
    const bool fits = costs.is_compact(c) && c.fill <= std::max(max_fill, 1.0);
    if (fits && c.cost < best.cost) best = c;
    reason += text(" ", c.name(), " ", c.cost, " (fill ", c.fill, fits ? ")" : ", too large)",
                   c.kind == c.rows ? "" : ",");
  }
  return {best, reason};
}

}  // namespace lacuna::inline LACUNA_ABI::detail
