// The entries of a rank's rows that lie in other ranks' columns.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <lacuna/mpi/compact_block.hpp>
#include <lacuna/mpi/exchange_pattern.hpp>
#include <lacuna/sparse/csr.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Keeps only its non-empty rows and columns, so only needed elements of x travel and only touched
/// elements of y are visited.
template <precision Precision>
class coupling {
  using T = compute_t<Precision>;
  using block_type = matrix<csr, Precision>;

 public:
  using new_values = narrowed<storage_t<Precision>>;

  coupling() = default;

  template <number U>
  coupling(const own_rows<U>& own, const matrix_options& options) : first_row_(own.block.rows.first) {
    auto kept = compact_block<U>::settled(own.coupled, options);
    rows_ = std::move(kept.rows);
    ghosts_ = std::move(kept.cols);
    sums_.resize(rows_.size());
    ghost_sums_.resize(ghosts_.size());
    with_global_errors([&] { block_ = block_type(std::move(kept.entries), options); });
  }

  coupling(const coupling& other, const matrix_options& options)
      : first_row_(other.first_row_),
        rows_(other.rows_),
        ghosts_(other.ghosts_),
        block_(other.block_, options),
        sums_(rows_.size()),
        ghost_sums_(ghosts_.size()) {}

  [[nodiscard]] bool uses(const index_set& rows, const index_set& cols) const {
    return std::ranges::equal(rows.all(), rows_.all()) && std::ranges::equal(cols.all(), ghosts_.all());
  }
  [[nodiscard]] bool has_pattern(const coupling& other) const {
    return uses(other.rows_, other.ghosts_) && block_.storage().has_pattern(other.block_.storage());
  }

  /// New values on the same pattern, in two steps as for a `matrix`.
  template <number U>
  [[nodiscard]] new_values prepare_update(const own_rows<U>& own) const {
    compact_block<U> fresh(own.coupled, block_.threads());
    if (!uses(fresh.rows, fresh.cols)) fresh.entries = renumbered(fresh);
    new_values prepared;
    with_global_errors([&] { prepared = block_.prepare_update(std::move(fresh.entries)); });
    return prepared;
  }
  void commit_update(const new_values& prepared) {
    change_values([&](block_type& block) { block.commit_update(prepared); });
  }
  void change_values(function_ref<void(block_type&)> change) {
    change(block_);
    for (source_block& source : by_source_) source = cut_out(source.ghosts);
  }

  /// The global columns, ascending.
  [[nodiscard]] std::span<const std::size_t> ghosts() const { return ghosts_.all(); }
  [[nodiscard]] std::size_t entries() const { return block_.entries(); }
  [[nodiscard]] std::size_t bytes() const {
    std::size_t bytes = block_.bytes() + rows_.bytes() + ghosts_.bytes() + bytes_of(sums_, ghost_sums_);
    for (const source_block& source : by_source_) bytes += source.entries.bytes();
    return bytes;
  }

  /// The entries in the non-empty rows and columns, and where a global place lies among those.
  [[nodiscard]] const block_type& block() const { return block_; }
  [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> place_of(std::size_t row,
                                                                            std::size_t col) const {
    if (!rows_.contains(row) || !ghosts_.contains(col)) return std::nullopt;
    return std::pair(rows_.place_of(row), ghosts_.place_of(col));
  }

  /// Runs a step on that block, whose errors then name global places.
  void with_global_errors(function_ref<void()> step) const {
    try {
      step();
    } catch (const entry_error& e) {
      throw entry_error(rows_[e.row()], ghosts_[e.col()], e.fault());
    }
  }

  /// In global indices.
  [[nodiscard]] T at(std::size_t row, std::size_t col) const {
    const auto place = place_of(row, col);
    return place ? block_.at(place->first, place->second) : T(0);
  }
  [[nodiscard]] global_edits<T> sorted_entries() const {
    return entries_of(block_.to_rows(), rows_, ghosts_);
  }

  /// Which of the non-empty rows lie among the rank's rows `local`.
  [[nodiscard]] index_range within(index_range local) const {
    return {rows_.place_of(first_row_ + local.first), rows_.place_of(first_row_ + local.last)};
  }

  /// Multiplies by the ghosts' values, and keeps the sums for `add_to`.
  void multiply(const T* ghost_values) { block_.apply({ghost_values, sums_.data()}); }

  /// The same, one source at a time: `split_by` once, and then `clear` and a `multiply` for each.
  void split_by(std::span<const exchange_pattern::peer> sources) {
    for (const auto& source : sources)
      by_source_.push_back(cut_out({source.offset, source.offset + source.items.size()}));
  }
  void clear() { std::ranges::fill(sums_, T(0)); }
  void multiply(index_range arrived, const T* ghost_values) {
    const source_block& source = *std::ranges::lower_bound(
        by_source_, arrived.first, {}, [](const source_block& s) { return s.ghosts.first; });
    T* const sums = sums_.data() + source.first_row;
    source.entries.apply({T(1), ghost_values + arrived.first, T(1), sums, sums});
  }

  /// Adds the sums of some non-empty rows to a product.
  void add_to(index_range some, const product<T> p) const {
    const std::size_t* const rows = rows_.all().data();
    for (std::size_t k = some.first; k < some.last; ++k) p.add(rows[k] - first_row_, sums_[k]);
  }

  /// What the transpose adds to each ghost's element of y.
  std::span<const T> multiply_transposed(const product<T>& p, bool conjugated) {
    for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k] = p.x()[rows_[k] - first_row_];
    block_.apply_transposed(product<T>(sums_.data(), ghost_sums_.data()).reproducibly(p.is_reproducible()),
                            conjugated);
    return ghost_sums_;
  }

 private:
  struct source_block {
    index_range ghosts;
    std::size_t first_row;
    block_type entries;
  };

  // From the rows and columns that an update happens to name, to those of the pattern.
  template <number U>
  [[nodiscard]] compressed_rows<U> renumbered(const compact_block<U>& fresh) const {
    auto edits = entries_of(fresh.entries, fresh.rows, fresh.cols);
    std::erase_if(edits, [&](const global_edit<U>& e) {
      const bool inside = rows_.contains(e.row) && ghosts_.contains(e.col);
      if (!inside && !is_dropped(e.value, block_.options())) throw outside_pattern(e.row, e.col);
      return !inside;
    });
    return assemble_within(edits, rows_, ghosts_, block_.threads());
  }

  [[nodiscard]] source_block cut_out(index_range ghosts) const {
    index_range used{rows_.size(), 0};
    block_.for_each_entry({0, rows_.size()}, ghosts, [&](std::size_t i, std::size_t, const T&) {
      used = {std::min(used.first, i), std::max(used.last, i + 1)};
    });
    return {ghosts, used.first, block_type(block_.to_rows(used, ghosts), {.threads = block_.threads()})};
  }

  std::size_t first_row_ = 0;
  index_set rows_;
  index_set ghosts_;
  block_type block_;
  std::vector<source_block> by_source_;
  buffer<T> sums_;
  buffer<T> ghost_sums_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
