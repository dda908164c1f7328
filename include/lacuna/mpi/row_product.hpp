// Sparse times sparse across ranks. A rank fetches the rows of B that its columns of A name, closes up the
// gaps in the numbering, and multiplies as one process would.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <lacuna/mpi/compact_block.hpp>
#include <lacuna/mpi/delivery.hpp>
#include <lacuna/mpi/partition.hpp>
#include <lacuna/sparse/multiply_sparse.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A rank's own indices and some others, numbered from 0 in their global order.
class extended_range {
 public:
  extended_range(index_range own, index_set others)
      : own_(own), others_(std::move(others)), below_(others_.place_of(own.first)) {}

  [[nodiscard]] std::size_t size() const { return own_.size() + others_.size(); }
  [[nodiscard]] const index_set& others() const { return others_; }

  [[nodiscard]] std::size_t place_of(std::size_t index) const {
    if (own_.contains(index)) return below_ + index - own_.first;
    return others_.place_of(index) + (index < own_.first ? 0 : own_.size());
  }

  [[nodiscard]] std::size_t operator[](std::size_t place) const {
    if (place - below_ < own_.size()) return own_.first + place - below_;
    return others_[place < below_ ? place : place - own_.size()];
  }

 private:
  index_range own_;
  index_set others_;
  std::size_t below_;
};

/// The rank's own columns, and the others that `a.coupled` uses.
template <number T>
extended_range columns_of(const own_rows<T>& a) {
  std::vector<std::size_t> outside;
  for (const auto& e : a.coupled) {
    if (!a.block.cols.contains(e.col)) outside.push_back(e.col);
  }
  return {a.block.cols, {outside.size(), [&](std::size_t k) { return outside[k]; }}};
}

/// Sorted entries as one matrix over `rows` and `cols`.
template <number T>
compressed_rows<T> merged(const own_rows<T>& a, const extended_range& rows, const extended_range& cols) {
  require_local_size(rows.size(), cols.size());
  require_local_entries(a.local.entries() + a.coupled.size());
  compressed_rows<T> out{{.rows = rows.size(), .cols = cols.size()}};
  out.offsets.reserve(rows.size() + 1);
  out.columns.resize(a.local.entries() + a.coupled.size());
  out.values.resize(out.columns.size());
  std::size_t k = 0;
  for (std::size_t i = 0, next = 0; i < rows.size(); ++i) {
    next = a.visit_row(rows[i], next, [&](std::size_t j, const T& value) {
      out.columns[k] = to_local(cols.place_of(j));
      out.values[k++] = value;
    });
    out.offsets.push_back(to_local(k));
  }
  return out;
}

/// Collective: adds to the sorted `a` the other ranks' rows `wanted`, which ascend.
template <number T>
void fetch_rows(own_rows<T>& a, const partition& owners, std::span<const std::size_t> wanted) {
  const auto asked = deliver<std::size_t>(owners.group(), [&](by_rank<std::size_t>& out) {
    for (const std::size_t row : wanted) out[owners.owner_of(row)].push_back(row);
  });
  auto rows = deliver<global_edit<T>>(owners.group(), [&](by_rank<global_edit<T>>& out) {
    for (std::size_t r = 0; r < asked.size(); ++r) {
      for (const std::size_t row : asked[r])
        a.visit_row(row, a.start_of(row), [&](std::size_t j, const T& value) {
          out[r].push_back({row, j, value});
        });
    }
  });
  owners.agree([&] {
    rows[owners.group().rank()] = std::move(a.coupled);
    a.coupled = joined(rows);
  });
}

/// Collective: a b, where `inner` splits the columns of `a` and the rows of `b`.
template <number T>
own_rows<T> multiply_own_rows(const own_rows<T>& a, const partition& inner, own_rows<T> b) {
  extended_range middle({}, {});
  inner.agree([&] {
    middle = columns_of(a);
    std::ranges::sort(b.coupled, {}, [](const auto& e) { return std::pair(e.row, e.col); });
  });
  fetch_rows(b, inner, middle.others().all());
  own_rows<T> out;
  inner.agree([&] {
    const extended_range cols = columns_of(b);
    const compressed_rows<T> c =
        multiply_rows(merged(a, {a.block.rows, {}}, middle), merged(b, middle, cols), inner.threads());
    out = split_rows<T>(
        {a.block.rows, b.block.cols}, inner.threads(), [&](std::size_t i) { return c.row(i); },
        [&](std::size_t k) { return cols[c.columns[k]]; }, [&](std::size_t k) { return c.values[k]; });
  });
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
