// What a set-up such as multigrid's needs from its space, beyond sums: here, for one process.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include <lacuna/core/any_operator.hpp>
#include <lacuna/sparse/multiply_sparse.hpp>
#include <lacuna/sparse/own_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A matrix that a set-up has made, and this process's memory and format for it. It has no transpose.
template <number T, space Space>
struct stored_operator : any_operator<T, Space> {
  std::size_t bytes;
  std::string format;

  /// Takes over a matrix that `new` made.
  template <assembled_operator A>
  explicit stored_operator(A* made)
      : any_operator<T, Space>(made), bytes(made->bytes()), format(made->local().describe()) {}
};

/// Collective: stores rows that are split as the first space is, with columns as the second.
template <number T, space Space>
using operator_maker = std::function<stored_operator<T, Space>(const Space&, const Space&, own_rows<T>)>;

template <space Space>
index_range owned_in(const Space& home) {
  return {home.first(), home.first() + home.size()};
}

/// Every member is collective. Rows go in and come out with their coupled entries sorted.
template <space Space>
struct row_algebra;

template <>
struct row_algebra<serial_space> {
  /// A space like `home` in which this process has `size` elements.
  static serial_space resized(const serial_space& home, std::size_t size) { return {size, home.threads()}; }

  /// The same indices on fewer processes, if those would otherwise average under `least` each.
  static serial_space gathered(const serial_space& home, std::size_t /*least*/) { return home; }

  /// `of(local index)` as its owner gives it, for the column of each coupled entry.
  template <number T>
  static std::vector<std::size_t> look_up(const serial_space& /*home*/, const own_rows<T>& /*a*/,
                                          function_ref<std::size_t(std::size_t)> /*of*/) {
    return {};
  }

  /// Adds other processes' rows to the coupled entries.
  template <number T>
  static void fetch(own_rows<T>& /*a*/, const serial_space& /*rows*/,
                    std::span<const std::size_t> /*wanted*/) {}

  /// a b, where `inner` splits the columns of `a` and the rows of `b`.
  template <number T>
  static own_rows<T> product(const own_rows<T>& a, const serial_space& inner, const own_rows<T>& b) {
    return {{a.block.rows, b.block.cols}, multiply_rows(a.local, b.local, inner.threads())};
  }

  template <number T>
  static own_rows<T> transpose(const own_rows<T>& a, const serial_space& /*cols*/, bool conjugated) {
    own_rows<T> out{{a.block.cols, a.block.rows}, transpose_rows(a.local)};
    for (T& value : out.local.values) value = conjugate_if(conjugated, value);
    return out;
  }

  /// Makes matrices that live and talk as `like` does.
  template <storage_format Format, precision Precision, assembled_operator A>
  static operator_maker<compute_t<Precision>, serial_space> maker(const A& /*like*/) {
    using T = compute_t<Precision>;
    return [](const serial_space& rows, const serial_space&, own_rows<T> own) {
      return stored_operator<T, serial_space>(
          new matrix<Format, Precision>(known_valid{}, std::move(own.local), {.threads = rows.threads()}));
    };
  }
};

/// A matrix's entries times a factor, in `T`.
template <number T, sparse_matrix A>
struct scaled_entries {
  const A* a;
  real_t<value_t<A>> factor;

  template <class Visit>
  void for_each_entry(index_range rows, index_range cols, const Visit& visit) const {
    a->for_each_entry(rows, cols,
                      [visit, factor = factor](std::size_t i, std::size_t j, const value_t<A>& value) {
                        visit(i, j, convert<T>(value * factor));
                      });
  }
};

template <number T, sparse_matrix A>
compressed_rows<T> scaled_rows_of(const A& a, const real_t<value_t<A>>& factor) {
  const std::size_t parts = parts_for(a.entries(), a.threads());
  if constexpr (lends_values<A, value_t<A>>) {
    compressed_rows<T> out{a.storage().pattern(a.cols(), a.threads()), buffer<T>(a.entries())};
    const auto* const from = a.storage().values().data();
    for_each_share(a.entries(), parts, [&](std::size_t, index_range share) {
      transform_n(from + share.first, share.size(), out.values.data() + share.first,
                  [factor](const value_t<A>& value) { return convert<T>(value * factor); });
    });
    return out;
  } else {
    return extract_rows<T>(scaled_entries<T, A>{&a, factor}, {0, a.rows()}, {0, a.cols()}, parts);
  }
}

template <number T, assembled_operator A>
global_edits<T> scaled_couplings_of([[maybe_unused]] const A& a,
                                    [[maybe_unused]] const real_t<value_t<A>>& factor) {
  global_edits<T> out;
  if constexpr (requires { a.coupled_entries(); }) {
    for (const auto& e : a.coupled_entries()) out.push_back({e.row, e.col, convert<T>(e.value * factor)});
  }
  return out;
}

/// Collective: this process's rows of `factor` times `a`, in `T`.
template <number T, assembled_operator A>
own_rows<T> own_rows_of(const A& a, const real_t<value_t<A>>& factor = real_t<value_t<A>>(1)) {
  own_rows<T> out{{owned_in(a.range_space()), owned_in(a.domain_space())}};
  a.range_space().agree([&] {
    out.local = scaled_rows_of<T>(a.local(), factor);
    out.coupled = scaled_couplings_of<T>(a, factor);
  });
  return out;
}

/// The same rows, for a process that owns the columns `cols`.
template <number T>
own_rows<T> with_own_columns(own_rows<T> a, index_range cols, std::size_t threads) {
  if (a.block.cols == cols) return a;
  std::vector<std::size_t> starts{0};
  global_edits<T> all;
  for (std::size_t i = a.block.rows.first, next = 0; i < a.block.rows.last; ++i) {
    next = a.visit_row(i, next, [&](std::size_t j, const T& value) { all.push_back({i, j, value}); });
    starts.push_back(all.size());
  }
  return split_rows<T>(
      {a.block.rows, cols}, threads,
      [&](std::size_t i) {
        return index_range{starts[i], starts[i + 1]};
      },
      [&](std::size_t k) { return all[k].col; }, [&](std::size_t k) { return all[k].value; });
}

/// The identity, from a process that owns the indices `cols` to one that owns `rows`.
template <number T>
own_rows<T> identity_rows(index_range rows, index_range cols) {
  return split_rows<T>(
      {rows, cols}, 1,
      [](std::size_t i) {
        return index_range{i, i + 1};
      },
      [&](std::size_t k) { return rows.first + k; }, [](std::size_t) { return T(1); });
}

}  // namespace lacuna::inline LACUNA_ABI::detail
