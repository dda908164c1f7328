// The entries of a rank's rows that lie in other ranks' columns.
#pragma once

#include <algorithm>
#include <vector>

#include <lacuna/mpi/distributed_assembly.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Keeps only its non-empty rows and columns, so only needed elements of x travel and only touched
/// elements of y are visited.
template <precision Precision>
class coupling {
  using T = compute_t<Precision>;
  using indices = std::vector<std::size_t>;  // global, ascending

 public:
  coupling() = default;

  template <number U>
  coupling(std::span<const global_edit<U>> edits, std::size_t first_row, const matrix_options& options)
      : first_row_(first_row),
        rows_(distinct(edits, &global_edit<U>::row)),
        ghosts_(distinct(edits, &global_edit<U>::col)),
        sums_(rows_.size()) {
    with_global_errors(
        [&] { block_ = matrix<csr, Precision>(compacted(edits, rows_, ghosts_, options.threads), options); });
  }

  template <number U>
  void update(std::span<const global_edit<U>> edits) {
    const auto rows = distinct(edits, &global_edit<U>::row);
    const auto cols = distinct(edits, &global_edit<U>::col);
    auto fresh = compacted(edits, rows, cols, block_.threads());
    if (rows != rows_ || cols != ghosts_) fresh = renumbered(fresh, rows, cols);
    with_global_errors([&] { block_.update(std::move(fresh)); });
  }

  /// The global columns, ascending.
  [[nodiscard]] std::span<const std::size_t> ghosts() const { return ghosts_; }
  [[nodiscard]] const matrix<csr, Precision>& block() const { return block_; }
  [[nodiscard]] std::size_t bytes() const { return block_.bytes() + bytes_of(rows_, ghosts_, sums_); }

  /// Which of the non-empty rows lie among the rank's rows `local`.
  [[nodiscard]] index_range within(index_range local) const {
    return {place_in(rows_, first_row_ + local.first), place_in(rows_, first_row_ + local.last)};
  }

  /// Multiplies by the ghosts' values, and keeps the sums for `add_to`.
  void multiply(const T* ghost_values) { block_.apply({ghost_values, sums_.data()}); }

  /// Adds the sums of some non-empty rows to a product.
  void add_to(index_range some, const product<T> p) const {
    for (std::size_t k = some.first; k < some.last; ++k) p.add(rows_[k] - first_row_, sums_[k]);
  }

 private:
  template <class Edit>
  static indices distinct(std::span<const Edit> edits, std::size_t Edit::*index) {
    indices all;
    for (const Edit& e : edits) {
      if (all.empty() || all.back() != e.*index) all.push_back(e.*index);
    }
    std::ranges::sort(all);
    return {all.begin(), std::unique(all.begin(), all.end())};
  }

  static std::size_t place_in(const indices& sorted, std::size_t index) {
    return static_cast<std::size_t>(std::ranges::lower_bound(sorted, index) - sorted.begin());
  }

  template <number U>
  static compressed_rows<U> compacted(std::span<const global_edit<U>> edits, const indices& rows,
                                      const indices& cols, std::size_t threads) {
    triplets<U> compact(rows.size(), cols.size());
    compact.reserve(edits.size());
    for (const global_edit<U>& e : edits)
      compact.apply(e.kind, place_in(rows, e.row), place_in(cols, e.col), e.value);
    return assemble(compact, threads);
  }

  // From the global `rows` and `cols` that an update happens to name, to those of the pattern.
  template <number U>
  [[nodiscard]] compressed_rows<U> renumbered(const compressed_rows<U>& a, const indices& rows,
                                              const indices& cols) const {
    buffer<global_edit<U>> kept;
    for (std::size_t i = 0; i < a.rows; ++i) {
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const global_edit<U> e{rows[i], cols[a.columns[k]], a.values[k], edit::add};
        if (std::ranges::binary_search(rows_, e.row) && std::ranges::binary_search(ghosts_, e.col)) {
          kept.push_back(e);
        } else if (!is_dropped(e.value, block_.options())) {
          throw outside_pattern(e.row, e.col);
        }
      }
    }
    return compacted<U>(kept, rows_, ghosts_, block_.threads());
  }

  void with_global_errors(function_ref<void()> step) const {
    try {
      step();
    } catch (const entry_error& e) {
      throw entry_error(rows_[e.row()], ghosts_[e.col()], e.fault());
    }
  }

  std::size_t first_row_ = 0;
  indices rows_;
  indices ghosts_;
  buffer<T> sums_;
  matrix<csr, Precision> block_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
