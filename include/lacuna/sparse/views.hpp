// Matrices over a user's own CSR and BCSR arrays, which are read where they lie.
#pragma once

#include <algorithm>
#include <ranges>
#include <span>
#include <string>

#include <lacuna/sparse/basic_matrix.hpp>
#include <lacuna/sparse/block_kernel.hpp>
#include <lacuna/sparse/row_kernel.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How to make a view.
struct view_options {
  /// Threads for products. 0 takes OpenMP's default, up to this rank's share of the cores.
  std::size_t threads = 0;
};

/// An array that outlives the call that it is passed to: a named container or a `std::span`, but not a
/// temporary container.
template <class R>
concept lasting_array =
    std::ranges::contiguous_range<R> && std::ranges::sized_range<R> && std::ranges::borrowed_range<R>;

/// A `lasting_array` of integers of any width and sign, and one of values.
template <class R>
concept index_array = lasting_array<R> && std::integral<std::ranges::range_value_t<R>>;
template <class R>
concept value_array = lasting_array<R> && storable<std::ranges::range_value_t<R>>;

namespace detail {

/// Compressed rows of `B` x `B` blocks, each stored in `Order`, in arrays that it does not own.
template <std::size_t B, order Order, std::integral Offset, std::integral Index, storable Value>
struct borrowed_rows {
  const Offset* offsets;
  const Index* columns;
  const Value* values;

  template <number T>
  void multiply(index_range rows, const product<T>& p) const {
    if constexpr (B == 1) {
      multiply_compressed(rows, offsets + rows.first, columns + offsets[rows.first], values, p.x(), p);
    } else {
      multiply_blocks<B, Order>({rows.first / B, rows.last / B}, offsets, columns, values, p);
    }
  }

  template <class Visit>
  void visit_row(std::size_t i, Visit&& visit) const {
    for (std::size_t k = start(i / B); k < start(i / B + 1); ++k) {
      for (std::size_t c = 0; c < B; ++c) {
        const std::size_t slot = Order == order::row_major ? i % B * B + c : c * B + i % B;
        visit(column(k) * B + c, values[k * B * B + slot]);
      }
    }
  }

  /// From the leftmost to the rightmost column of some rows.
  [[nodiscard]] index_range columns_used(index_range rows) const {
    const std::span some(columns + start(rows.first / B), columns + start(divide_up(rows.last, B)));
    if (some.empty()) return {};
    const auto [left, right] = std::ranges::minmax(some);
    return {static_cast<std::size_t>(left) * B, (static_cast<std::size_t>(right) + 1) * B};
  }

  [[nodiscard]] std::size_t start(std::size_t block_row) const {
    return static_cast<std::size_t>(offsets[block_row]);
  }
  [[nodiscard]] std::size_t column(std::size_t block) const {
    return static_cast<std::size_t>(columns[block]);
  }

  static constexpr bool is_general = B == 1;
  [[nodiscard]] static std::size_t granule() { return B; }
  [[nodiscard]] static std::size_t bytes() { return 0; }
  [[nodiscard]] static std::string describe() {
    return B == 1 ? "view of csr arrays" : text("view of bcsr<", B, "> arrays");
  }
};

/// The shape that a user's arrays claim, and the checks that they keep to it.
class view_shape {
 public:
  view_shape(std::size_t rows, std::size_t cols, std::size_t block)
      : rows_(rows), cols_(cols), block_(block), unit_(block == 1 ? "" : "block ") {
    require_sizes(rows, cols);
    require_local_size(rows, cols);
    if (rows % block != 0 || cols % block != 0) {
      fail<argument_error>("a view of ", shape_text(block, block), " blocks cannot cover a ",
                           shape_text(rows, cols), " matrix; give the size in rows and columns, not blocks");
    }
  }

  template <std::integral Offset, std::integral Index>
  void check(std::span<const Offset> offsets, std::span<const Index> columns, std::size_t values) const {
    check_offsets(offsets);
    const auto count = static_cast<std::size_t>(offsets.back());
    if (columns.size() < count)
      fail<argument_error>("the offsets end at ", count, ", but columns has only ", columns.size(),
                           " elements");
    const std::size_t entries = count * block_ * block_;
    require_local_entries(entries);
    if (values < entries)
      fail<argument_error>("the offsets call for ", entries, " values, but values has only ", values);
    check_columns(offsets, columns.first(count));
  }

  template <std::integral Offset>
  [[nodiscard]] outline outline_of(std::span<const Offset> offsets, std::size_t threads) const {
    buffer<local_index> by_row(rows_ + 1);
    for (std::size_t i = 0; i < rows_; ++i)
      by_row[i + 1] =
          to_local(static_cast<std::size_t>(offsets[i / block_ + 1] - offsets[i / block_]) * block_);
    counts_to_offsets(by_row);
    return {by_row, cols_, threads};
  }

 private:
  template <std::integral Offset>
  void check_offsets(std::span<const Offset> offsets) const {
    if (offsets.size() != rows_ / block_ + 1) {
      fail<argument_error>("offsets has ", offsets.size(), " elements, but ", rows_ / block_, " ", unit_,
                           "rows need ", rows_ / block_ + 1);
    }
    if (offsets[0] != 0) {
      fail<argument_error>("the offsets start at ", offsets[0], ", not at 0",
                           offsets[0] == 1 ? "; the arrays look 1-based, but indices start at 0" : "");
    }
    const auto fall = std::ranges::adjacent_find(offsets, std::greater{});
    if (fall != offsets.end()) {
      fail<argument_error>("the offsets decrease from ", fall[0], " to ", fall[1], " in ", unit_, "row ",
                           fall - offsets.begin());
    }
  }

  template <std::integral Offset, std::integral Index>
  void check_columns(std::span<const Offset> offsets, std::span<const Index> columns) const {
    const std::size_t limit = cols_ / block_;
    const auto bad =
        std::ranges::find_if(columns, [limit](Index j) { return static_cast<std::size_t>(j) >= limit; });
    if (bad == columns.end()) return;
    const auto next_row = std::ranges::upper_bound(offsets, static_cast<Offset>(bad - columns.begin()));
    const auto [least, most] = std::ranges::minmax(columns);
    const bool one_based = least > 0 && static_cast<std::size_t>(most) == limit;
    fail<argument_error>(unit_, "column ", *bad, " in ", unit_, "row ", next_row - offsets.begin() - 1,
                         " is out of range for a ", shape_text(rows_, cols_), " matrix",
                         one_based ? "; the columns look 1-based, but indices start at 0" : "");
  }

  std::size_t rows_;
  std::size_t cols_;
  std::size_t block_;
  const char* unit_;
};

template <lasting_array R>
std::span<const std::ranges::range_value_t<R>> elements_of(R&& array) {
  return {std::ranges::data(array), std::ranges::size(array)};
}

}  // namespace detail

/// A `rows` x `cols` matrix over a user's compressed rows of `B` x `B` blocks, each stored in `Order`.
/// `offsets` and `columns` count blocks. Otherwise it is like `view_csr`.
template <std::size_t B, order Order = order::row_major, class Compute = void, index_array Offsets,
          index_array Columns, value_array Values>
  requires(B > 0)
[[nodiscard]] auto view_bcsr(std::integral auto rows, std::integral auto cols, Offsets&& offsets,
                             Columns&& columns, Values&& values, const view_options& options = {}) {
  using value = std::ranges::range_value_t<Values>;
  using compute = std::conditional_t<std::is_void_v<Compute>, value, Compute>;
  static_assert(number<compute>, "16-bit values need a type to compute in, such as view_csr<float>");
  static_assert(complex_number<compute> == complex_number<value>,
                "a view's values and its compute type must be both real or both complex");
  using storage = detail::borrowed_rows<B, Order, std::ranges::range_value_t<Offsets>,
                                        std::ranges::range_value_t<Columns>, value>;

  const detail::view_shape shape(static_cast<std::size_t>(rows), static_cast<std::size_t>(cols), B);
  shape.check(detail::elements_of(offsets), detail::elements_of(columns), std::ranges::size(values));
  const std::size_t threads = thread_count(options.threads);
  const storage arrays{std::ranges::data(offsets), std::ranges::data(columns), std::ranges::data(values)};
  detail::column_reach reach(static_cast<std::size_t>(rows), threads,
                             [&](index_range some) { return arrays.columns_used(some); });
  return basic_matrix<storage, compute>(shape.outline_of(detail::elements_of(offsets), threads),
                                        {arrays, std::move(reach)}, 1);
}

/// A `rows` x `cols` matrix over a user's 0-based CSR arrays, which it checks once and does not copy. A row's
/// columns may come in any order, and repeats add up. It sums in `Compute`, by default the values' own type.
///
/// The arrays must outlive the view. Values may change between products; offsets and columns may not.
template <class Compute = void, index_array Offsets, index_array Columns, value_array Values>
[[nodiscard]] auto view_csr(std::integral auto rows, std::integral auto cols, Offsets&& offsets,
                            Columns&& columns, Values&& values, const view_options& options = {}) {
  return view_bcsr<1, order::row_major, Compute>(rows, cols, offsets, columns, values, options);
}

}  // namespace lacuna::inline LACUNA_ABI
