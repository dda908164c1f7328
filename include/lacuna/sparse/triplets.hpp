// The list of entries that a matrix is assembled from.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/index.hpp>
#include <lacuna/core/number.hpp>

namespace lacuna::inline LACUNA_ABI {

/// One entry, with 0-based global indices.
template <class T>
struct triplet {
  std::size_t row;
  std::size_t col;
  T value;
};

/// What a triplet does to its place.
enum class edit : std::uint8_t { add, insert, erase };

namespace detail {

/// `kinds` ends at the last edit that is not an addition.
inline edit kind_at(std::span<const edit> kinds, std::size_t k) {
  return k < kinds.size() ? kinds[k] : edit::add;
}

/// Lets a braced list hold any mix of integer types.
struct any_index {
  std::size_t value;

  any_index(std::integral auto index) : value(static_cast<std::size_t>(index)) {}  // NOLINT(*-explicit-*)
};

using listed_indices = std::initializer_list<any_index>;

/// A block's values: any contiguous range, or a braced list.
template <class T>
struct block_values : std::span<const T> {
  // NOLINTBEGIN(*-explicit-*)
  block_values(std::initializer_list<T> listed) : std::span<const T>(listed.begin(), listed.size()) {}
  block_values(const std::convertible_to<std::span<const T>> auto& range) : std::span<const T>(range) {}
  // NOLINTEND(*-explicit-*)
};

}  // namespace detail

/// A list of rows or columns: any range of integers.
template <class R>
concept index_list =
    std::ranges::sized_range<R> && std::convertible_to<std::ranges::range_value_t<R>, detail::any_index>;

namespace detail {

template <index_list Indices>
std::vector<std::size_t> as_indices(const Indices& listed) {
  std::vector<std::size_t> all;
  all.reserve(std::size(listed));
  for (const any_index index : listed) all.push_back(index.value);
  return all;
}

}  // namespace detail

/// Edits to a `rows` x `cols` matrix, which assembly applies in the order that they were made.
///
/// Nothing here throws for a wrong index or block. Assembly does, so that under MPI every rank gets
/// the error and none is left waiting for the one that made the mistake.
template <number T>
class triplets {
  using indices = detail::listed_indices;

 public:
  using value_type = T;

  triplets() = default;
  triplets(std::integral auto rows, std::integral auto cols)
      : rows_(static_cast<std::size_t>(rows)), cols_(static_cast<std::size_t>(cols)) {}

  /// Adds `value` to entry (`row`, `col`).
  void add(std::integral auto row, std::integral auto col, const T& value) {
    entries_.push_back({static_cast<std::size_t>(row), static_cast<std::size_t>(col), value});
  }

  /// Sets the entry, whatever came before.
  void insert(std::integral auto row, std::integral auto col, const T& value) {
    apply(edit::insert, row, col, value);
  }

  /// Takes the entry out of the pattern, if it is there.
  void erase(std::integral auto row, std::integral auto col) { apply(edit::erase, row, col, T(0)); }

  /// `add`, `insert` or `erase`, as `kind` says.
  void apply(edit kind, std::integral auto row, std::integral auto col, const T& value) {
    if (kind != edit::add) {
      edits_.resize(entries_.size(), edit::add);
      edits_.push_back(kind);
    }
    add(row, col, value);
  }

  /// Adds a dense block, given row by row, at the crossings of `rows` and `cols`.
  template <index_list Rows = indices, index_list Cols = indices>
  void add_block(const Rows& rows, const Cols& cols, detail::block_values<T> values) {
    apply_block(edit::add, rows, cols, values);
  }

  /// Sets a dense block, given row by row.
  template <index_list Rows = indices, index_list Cols = indices>
  void insert_block(const Rows& rows, const Cols& cols, detail::block_values<T> values) {
    apply_block(edit::insert, rows, cols, values);
  }

  /// Takes the crossings of `rows` and `cols` out of the pattern.
  template <index_list Rows = indices, index_list Cols = indices>
  void erase_block(const Rows& rows, const Cols& cols) {
    for (const detail::any_index row : rows) {
      for (const detail::any_index col : cols) erase(row.value, col.value);
    }
  }

  /// Appends `count` additions for the caller to write, from several threads if it likes.
  std::span<triplet<T>> extend(std::size_t count) {
    entries_.resize(entries_.size() + count);
    return std::span(entries_).last(count);
  }

  /// Keeps the first `count` triplets and all the memory: `truncate(0)` starts the next assembly.
  void truncate(std::size_t count) {
    entries_.resize(std::min(count, entries_.size()));
    edits_.resize(std::min(count, edits_.size()));
    if (count == 0) fault_.clear();
  }

  void reserve(std::size_t count) { entries_.reserve(count); }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return cols_; }

  /// The number of triplets, duplicates included.
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] const triplet<T>& operator[](std::size_t k) const { return entries_[k]; }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

  /// What triplet `k` does.
  [[nodiscard]] edit kind(std::size_t k) const { return detail::kind_at(edits_, k); }

  /// The same, up to the last triplet that is not an addition.
  [[nodiscard]] std::span<const edit> kinds() const { return edits_; }
  [[nodiscard]] bool only_adds() const { return edits_.empty(); }

  /// Throws for a negative size, or for a block whose values did not match its indices.
  void require_well_formed() const {
    detail::require_sizes(rows_, cols_);
    if (!fault_.empty()) throw argument_error(fault_);
  }

 private:
  template <class Rows, class Cols>
  void apply_block(edit kind, const Rows& rows, const Cols& cols, std::span<const T> values) {
    if (values.size() != std::size(rows) * std::size(cols)) {
      fault_ = detail::text("a ", detail::shape_text(std::size(rows), std::size(cols)), " block was given ",
                            values.size(), " values");
      return;
    }
    auto value = values.begin();
    for (const detail::any_index row : rows) {
      for (const detail::any_index col : cols) apply(kind, row.value, col.value, *value++);
    }
  }

  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  buffer<triplet<T>> entries_;
  buffer<edit> edits_;
  std::string fault_;
};

}  // namespace lacuna::inline LACUNA_ABI
