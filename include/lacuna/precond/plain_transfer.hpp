// Plain aggregation: each row belongs to one coarse row, so P is a list and P^T A P is a sum.
#pragma once

#include <utility>

#include <lacuna/precond/aggregates.hpp>
#include <lacuna/sparse/row_algebra.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Groups of nodes as groups of rows, one for each unknown of a node.
inline aggregates by_rows(aggregates nodes, std::size_t block) {
  if (block == 1) return nodes;
  buffer<local_index> rows;
  rows.reserve(nodes.of_node.size() * block);
  for (const local_index g : nodes.of_node) {
    for (std::size_t c = 0; c < block; ++c)
      rows.push_back(g == aggregates::none ? g : to_local(g * block + c));
  }
  nodes.of_node = std::move(rows);
  for (std::size_t& cut : nodes.node_cuts) cut *= block;
  for (std::size_t& cut : nodes.group_cuts) cut *= block;
  return nodes;
}

/// Writes the coarse `rows` from the position `first` on, unsorted, and returns their end. It writes one
/// place past that, so that it needs no branch to tell a new column from an old one.
template <number T>
std::size_t sum_rows(const compressed_rows<T>& a, const aggregates& groups, const sparsity& members,
                     index_range rows, std::size_t first, compressed_rows<T>& out) {
  struct term {
    local_index column;
    T value;
  };
  buffer<term> terms;
  buffer<term> by_column(out.cols, {aggregates::none, T(0)});  // the last row that had it, and its sum
  term* const sums = by_column.data();
  const local_index* const group = groups.of_node.data();
  const auto member = [&](std::size_t m) -> std::size_t {
    return members.columns[std::min(m, members.columns.size() - 1)];
  };
  std::size_t last = first;
  for (auto g = to_local(rows.first); g < rows.last; ++g) {
    std::size_t count = 0;
    for (std::size_t m = members.offsets[g]; m < members.offsets[g + 1]; ++m) {
      prefetch_ahead(a.offsets.data() + member(m + 32), 0);
      prefetch_rows(a, {member(m + 16), member(m + 16) + 1});
      const index_range row = a.row(members.columns[m]);
      if (terms.size() < count + row.size()) terms.resize(2 * (count + row.size()));
      term* const to = terms.data();
      const local_index* column = a.columns.data() + row.first;
      for (const T& value : std::span(a.values.data() + row.first, row.size())) {
        const local_index h = group[*column++];
        to[count] = {h, value};
        count += h != aggregates::none ? 1 : 0;
      }
    }
    local_index* const columns = out.columns.data();
    const std::size_t start = last;
    for (const term& t : std::span(terms).first(count)) {
      sums[t.column].value += t.value;
      columns[last] = t.column;
      last += std::exchange(sums[t.column].column, g) != g ? 1U : 0U;
    }
    for (std::size_t k = start; k < last; ++k) out.values[k] = std::exchange(sums[columns[k]].value, T(0));
    out.offsets[g + 1] = to_local(last);
  }
  return last;
}

/// The sums of `a` over groups of rows and the same groups of columns.
template <number T>
compressed_rows<T> sum_over_groups(const compressed_rows<T>& a, const aggregates& groups,
                                   std::size_t threads) {
  const sparsity members = members_of(groups);
  // Room for the worst case takes no memory until it is written.
  const std::size_t room = a.entries() + groups.parts();
  require_local_entries(room);
  compressed_rows<T> out{
      {groups.size(), groups.size(), buffer<local_index>(groups.size() + 1), buffer<local_index>(room)},
      buffer<T>(room)};
  out.offsets[0] = 0;
  std::vector<index_range> written(groups.parts());
  for_each_part(groups.parts(), [&](std::size_t part) {
    const std::size_t first = a.offsets[groups.node_cuts[part]] + part;
    written[part] = {first, sum_rows(a, groups, members,
                                     {groups.group_cuts[part], groups.group_cuts[part + 1]}, first, out)};
  });
  close_gaps(out, groups.group_cuts, written);
  sort_rows(out, {}, threads);
  return out;
}

/// Collective: P^T A P, whose rows this process owns in `coarse`.
template <number T, space Space>
own_rows<T> plain_galerkin(const own_rows<T>& a, const Space& fine, const aggregates& groups,
                           const Space& coarse) {
  const auto coarse_index = [&](std::size_t i) {
    return groups.of_node[i] == aggregates::none ? SIZE_MAX : coarse.first() + groups.of_node[i];
  };
  const std::vector<std::size_t> columns = row_algebra<Space>::look_up(fine, a, coarse_index);
  own_rows<T> out{{owned_in(coarse), owned_in(coarse)}};
  fine.agree([&] {
    out.local = sum_over_groups(a.local, groups, fine.threads());
    if constexpr (across_ranks<Space>) {
      for (std::size_t k = 0; k < columns.size(); ++k) {
        const std::size_t row = coarse_index(a.coupled[k].row - fine.first());
        if (row != SIZE_MAX && columns[k] != SIZE_MAX)
          out.coupled.push_back({row, columns[k], a.coupled[k].value});
      }
      out.merge_coupled();
    }
  });
  return out;
}

template <number T>
compressed_rows<T> groups_as_matrix(const aggregates& groups) {
  compressed_rows<T> p{{.rows = groups.of_node.size(), .cols = groups.size()}};
  for (const local_index g : groups.of_node) {
    if (g != aggregates::none) p.columns.push_back(g);
    p.offsets.push_back(to_local(p.columns.size()));
  }
  p.values.assign(p.entries(), T(1));
  return p;
}

/// coarse = P^T fine.
template <number T>
void sum_to_groups(const aggregates& groups, const T* fine, T* coarse) {
  for_each_part(groups.parts(), [&groups, fine, coarse](std::size_t part) {
    std::fill(coarse + groups.group_cuts[part], coarse + groups.group_cuts[part + 1], T(0));
    const local_index* const group = groups.of_node.data();
    for (std::size_t i = groups.node_cuts[part], end = groups.node_cuts[part + 1]; i < end; ++i) {
      if (group[i] != aggregates::none) coarse[group[i]] += fine[i];
    }
  });
}

/// fine += weight P coarse.
template <number T>
void add_from_groups(const aggregates& groups, const real_t<T>& weight, const T* coarse, T* fine) {
  for_each_part(groups.parts(), [&groups, weight, fine, coarse](std::size_t part) {
    const local_index* const group = groups.of_node.data();
    for (std::size_t i = groups.node_cuts[part], end = groups.node_cuts[part + 1]; i < end; ++i) {
      if (group[i] != aggregates::none) fine[i] += coarse[group[i]] * weight;
    }
  });
}

}  // namespace lacuna::inline LACUNA_ABI::detail
