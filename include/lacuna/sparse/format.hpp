// The format axis: what a storage format must provide, and the options that it is built with.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

#include <lacuna/core/product.hpp>
#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How to build a matrix.
struct matrix_options {
  /// Threads for set-up and products. 0 takes OpenMP's default, up to this rank's share of the cores.
  std::size_t threads = 0;
  /// Entries smaller than this in magnitude, once summed, are left out. By default none is.
  double drop_tolerance = 0;
  /// `diag` and `bcsr` refuse a matrix for which they would store more values than this per entry.
  double max_fill = 10;
  /// Whether `diag` and `sell` store runs of values that repeat only once. It changes no result.
  bool share_repeats = true;
  /// The name of the format, read by `named_format` alone.
  std::string format = "automatic";
  /// The name of the communication policy, read by `comm::named` alone.
  std::string comm = "automatic";
};

namespace detail {

/// Turns stored values into `T`, and conjugates them if it should.
template <number T, bool Conjugated>
struct value_reader {
  [[gnu::always_inline]] T operator()(const auto& value) const { return lanes<1>(&value).value; }

  template <std::size_t N, storable Value>
  [[gnu::always_inline]] static pack<T, N> lanes(const Value* from) {
    return Conjugated ? pack<T, N>::load(from).conjugate() : pack<T, N>::load(from);
  }
};

struct any_visitor {
  void operator()(auto&&... /*arguments*/) const {}
};

}  // namespace detail

/// Storage that can walk a row: `visit_row(i, visit)` calls `visit(column, value)` on each of its entries.
template <class S>
concept row_storage = requires(const S& s, std::size_t i) { s.visit_row(i, detail::any_visitor{}); };

/// Storage that can only walk a rectangle: `visit_block(rows, cols, visit)` calls `visit(row, column,
/// value)`.
template <class S>
concept block_storage =
    requires(const S& s, index_range some) { s.visit_block(some, some, detail::any_visitor{}); };

/// Storage that is one of several others, chosen at run time: `dispatch(f)` calls `f(chosen)`.
template <class S>
concept choice_storage = requires(const S& s) { s.dispatch(detail::any_visitor{}); };

/// A storage format for `Value`s: a type whose member template `storage<Value>` is built from compressed
/// rows and options, reports its `bytes()` and can visit its entries. That is enough for every operation.
///
/// These members are optional:
/// - `multiply(rows, product)`: a faster kernel for a range of rows;
/// - `add_transposed(rows, cols, product, read)`: the same for adding those rows' share of a product with the
///   transpose. All their entries lie in `cols`, outside which y must not be touched;
/// - `granule()`: ranges given to `multiply` then start at its multiples;
/// - `fill(compressed_rows, options)`: takes new values on the same pattern without a rebuild;
/// - static `require_storable(compressed_rows, threads)`: throws for values that `fill` would refuse;
/// - static `is_general`: true if it draws no speed from the pattern, so that `solve` may iterate on a copy;
/// - `describe()`: a line of text.
template <class F, class Value = double>
concept storage_format =
    std::constructible_from<typename F::template storage<Value>, const compressed_rows<Value>&,
                            const matrix_options&> &&
    requires(const typename F::template storage<Value>& s) {
      { s.bytes() } -> std::convertible_to<std::size_t>;
      requires row_storage<decltype(s)> || block_storage<decltype(s)> || choice_storage<decltype(s)>;
    };

namespace detail {

/// The rows that a partition among ranks keeps together for a format.
template <class Format>
inline constexpr std::size_t block_size_of = 1;
template <class Format>
  requires requires { Format::block_size; }
inline constexpr std::size_t block_size_of<Format> = Format::block_size;

template <class Storage>
std::size_t granule_of(const Storage& s) {
  if constexpr (requires { s.granule(); }) {
    return s.granule();
  } else {
    return 1;
  }
}

template <class Storage>
std::string description_of(const Storage& s) {
  if constexpr (requires { s.describe(); }) {
    return s.describe();
  } else {
    return "a user's format";
  }
}

/// Gives `s` new values on its old pattern, by a rebuild if it knows no better way.
template <class Storage, class Value>
void refill(Storage& s, const compressed_rows<Value>& a, const matrix_options& options) {
  if constexpr (requires { s.fill(a, options); }) {
    s.fill(a, options);
  } else {
    s = Storage(a, options);
  }
}

/// Row `i` of A x from the stored entries alone. It is also what a padded kernel falls back on when a sum
/// is not finite, as 0 times a NaN in x must not reach a row that has no entry there.
template <number T, row_storage Storage>
[[gnu::noinline]] T exact_row_sum(const Storage& s, std::size_t i, const T* x) {
  T sum(0);
  s.visit_row(i, [&](std::size_t j, const auto& value) { sum += times(convert<T>(value), x[j]); });
  return sum;
}

/// Refuses to pad `entries` into `slots` past the user's limit. Tiny matrices always pass.
inline void require_fill(std::string_view name, double slots, std::size_t entries,
                         const matrix_options& options) {
  constexpr double harmless_slots = 4096;
  const double fill = slots / static_cast<double>(entries);
  if (slots > harmless_slots && fill > options.max_fill) {
    fail<limit_error>(name, " would store at least ", fill,
                      " values per entry of this matrix, a fill past the limit of ", options.max_fill,
                      "; use csr, sell or automatic, or raise max_fill");
  }
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
