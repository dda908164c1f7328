// What a distributed matrix can be built or updated from.
#pragma once

#include <span>
#include <utility>

#include <lacuna/mpi/distributed_assembly.hpp>
#include <lacuna/mpi/gather.hpp>
#include <lacuna/sparse/narrow.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A rank's own rows as 0-based CSR arrays with global columns, which it refers to and does not copy. Local
/// row i has the entries from `offsets[i]` up to `offsets[i + 1]`, in any order; repeats add up.
template <std::integral Offset, std::integral Column, number T>
struct csr_rows {
  using value_type = T;

  csr_rows(std::span<const Offset> row_offsets, std::span<const Column> global_columns,
           std::span<const T> entries)
      : offsets(row_offsets), columns(global_columns), values(entries) {}

  std::span<const Offset> offsets;
  std::span<const Column> columns;
  std::span<const T> values;
};

template <class Offsets, class Columns, class Values>
csr_rows(const Offsets&, const Columns&, const Values&)
    -> csr_rows<std::ranges::range_value_t<Offsets>, std::ranges::range_value_t<Columns>,
                std::ranges::range_value_t<Values>>;

/// A `distributed_matrix` of any format, precision and policies.
template <class A>
concept distributed_sparse = requires(const A& a) {
  { a.to_own_rows() } -> std::same_as<detail::own_rows<typename A::value_type>>;
};

namespace detail {

/// Collective: this rank's rows.
template <distributed_sparse A>
triplets<typename A::value_type> agreed_triplets(const A& a) {
  triplets<typename A::value_type> mine;
  a.range_space().agree([&] { mine = a.to_triplets(); });
  return mine;
}

// Each `collect_rows` is collective, and gives this rank's rows under the partitions `rows` and `cols`.

template <number T, number Given>
own_rows<T> collect_rows(const partition& rows, const partition& cols, const triplets<Given>& mine) {
  return row_collector<T, Given>(rows, cols, mine).run();
}

template <number T, class Offset, class Column, class Given>
own_rows<T> collect_rows(const partition& rows, const partition& cols,
                         const csr_rows<Offset, Column, Given>& mine) {
  own_rows<T> out;
  rows.agree([&] {
    if (std::max<std::size_t>(mine.offsets.size(), 1) != rows.size() + 1)
      fail<argument_error>("a rank's ", rows.size(), " rows need ", rows.size() + 1, " offsets, not ",
                           mine.offsets.size());
    const std::size_t entries = std::min(mine.columns.size(), mine.values.size());
    const auto row_of = [offsets = mine.offsets, entries, first = rows.first()](std::size_t i) {
      const index_range row{static_cast<std::size_t>(offsets[i]), static_cast<std::size_t>(offsets[i + 1])};
      if (row.first > row.last || row.last > entries) [[unlikely]] {
        fail<argument_error>("row ", first + i, " has the offsets ", offsets[i], " and ", offsets[i + 1],
                             ", which must ascend within the ", entries, " columns and values");
      }
      return row;
    };
    out = split_rows<T>(
        {rows.owned(), cols.owned()}, rows.threads(), row_of,
        [all = mine.columns.data()](std::size_t k) { return static_cast<std::size_t>(all[k]); },
        [all = mine.values.data()](std::size_t k) { return all[k]; });
    for (const auto& e : out.coupled) require_inside(e.row, e.col, rows.global_size(), cols.global_size());
  });
  return out;
}

template <number T, distributed_sparse A>
own_rows<T> collect_rows(const partition& rows, const partition& cols, const A& a) {
  require_same_indices(a.range_space(), rows);
  require_same_indices(a.domain_space(), cols);
  if (rows != a.range_space() || cols != a.domain_space())
    return collect_rows<T>(rows, cols, agreed_triplets(a));
  own_rows<T> out;
  rows.agree([&] {
    auto same = a.to_own_rows();
    out = {same.block, narrow<T>(std::move(same.local), rows.threads()).rows};
    for (const auto& e : same.coupled) out.coupled.push_back({e.row, e.col, convert<T>(e.value)});
  });
  return out;
}

}  // namespace detail

/// `triplets` in global indices for any rows, `csr_rows`, or another distributed matrix.
template <class S>
concept row_source = requires(const partition& split, const S& source) {
  detail::collect_rows<typename S::value_type>(split, split, source);
};

}  // namespace lacuna::inline LACUNA_ABI
