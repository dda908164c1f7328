// What a factorisation is given and what it hands back.
#pragma once

#include <concepts>
#include <string_view>
#include <utility>

#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How to factor. Each method reads the members that have a meaning for it.
struct factor_options {
  /// Dense blocks of this many rows stay whole, and are the pivots of all but `ic0`. 0 takes the blocks of a
  /// pattern that has only full ones.
  std::size_t block_size = 0;
  /// `iluk` keeps the fill up to this level: entries of A have level 0, and a product of two has the sum of
  /// theirs plus 1.
  std::size_t fill_level = 1;
  /// `ilut` drops what is no larger than this share of the largest entry in its row of A.
  double drop_tolerance = 1e-3;
  /// `ilut` keeps about this many entries at most for each of A, half of them in L and half in U.
  double max_fill = 5;
  /// `ilut` exchanges columns when the pivot is below this share of the largest candidate. 0 never does.
  double pivot_threshold = 0.1;
  /// Whether `ilut` starts from the order and the scales of `maximum_product_matching`.
  bool matching = true;
  /// The relaxation factor of `ssor`, between 0 and 2.
  double relaxation = 1;
  /// If positive, a failed factorisation is tried again with each diagonal entry moved away from zero by
  /// this share of its row's largest entry. The share doubles until it succeeds.
  double shift = 0;
  /// 0 takes the matrix's thread count.
  std::size_t threads = 0;
};

/// A Q = L U in one matrix: L left of the diagonal, with its ones left out, and U on and right of it.
template <number T>
struct lu_factors {
  compressed_rows<T> lu;
  /// With more than 1, the diagonal is made of blocks, which belong to U whole and are not yet inverted.
  std::size_t block_size = 1;
  /// Column k of `lu` is column `column_order[k]` of A. Empty if no columns were exchanged.
  buffer<local_index> column_order = {};
};

/// A way to factor a process's diagonal block. Its constructor analyses a pattern, and `factor` then takes
/// values on that pattern, any number of times. Messages count rows from `first_row`.
template <class M, class T = double>
concept factorisation =
    std::movable<M> && std::constructible_from<M, const sparsity&, const factor_options&> &&
    requires(const M& method, compressed_rows<T> a, std::size_t first_row) {
      { M::name } -> std::convertible_to<std::string_view>;
      { method.factor(std::move(a), first_row) } -> std::same_as<lu_factors<T>>;
    };

namespace detail {

/// Whether to walk an earlier row, or to search it for the columns that are wanted. A dense row must be
/// searched, or every row that meets it would pay its length.
constexpr bool is_worth_walking(std::size_t length, std::size_t wanted) {
  return length <= 24 * wanted;
}

/// Throws unless `pivot`, of global row `row`, can be divided by.
template <number T>
void require_pivot(std::string_view method, const T& pivot, std::size_t row) {
  if (pivot == T(0)) fail<numeric_error>(method, " met a zero pivot in row ", row);
  if (!is_finite(pivot)) fail<numeric_error>(method, " met a pivot that is not finite in row ", row);
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
