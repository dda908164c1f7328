// The prolongation of smoothed aggregation (Vanek, Mandel and Brezina, 1996).
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <lacuna/precond/aggregates.hpp>
#include <lacuna/sparse/row_algebra.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Vectors that A nearly maps to zero: this process's elements of each.
using modes = std::vector<std::vector<double>>;

/// A constant for each unknown of a node.
inline modes constant_modes(std::size_t rows, std::size_t block) {
  modes all(block, std::vector<double>(rows));
  for (std::size_t i = 0; i < rows; ++i) all[i % block][i] = 1;
  return all;
}

/// Makes `q` orthonormal on `rows`, and writes R to the rows of `r` from `first` on. A vector that depends on
/// the ones before becomes zero there.
inline void orthonormalise(modes& q, std::span<const local_index> rows, modes& r, std::size_t first) {
  const auto dot = [&](std::size_t a, std::size_t b) {
    double sum = 0;
    for (const local_index i : rows) sum += q[a][i] * q[b][i];
    return sum;
  };
  for (std::size_t m = 0; m < q.size(); ++m) {
    const double before = std::sqrt(dot(m, m));
    for (std::size_t k = 0; k < m; ++k) {
      const double share = r[m][first + k] = dot(k, m);
      for (const local_index i : rows) q[m][i] -= share * q[k][i];
    }
    const double length = std::sqrt(dot(m, m));
    const bool is_new = length > 1e-10 * before;
    r[m][first + m] = is_new ? length : 0;
    for (const local_index i : rows) q[m][i] = is_new ? q[m][i] / length : 0;
  }
}

/// The P that spans the modes on each group of nodes. The modes become their coarse images.
template <number T>
compressed_rows<T> tentative_prolongation(const aggregates& groups, std::size_t block, modes& fine) {
  const std::size_t count = fine.size();
  const sparsity members = members_of(groups);
  modes coarse(count, std::vector<double>(groups.size() * count));
  for_each_share(groups.size(), groups.parts(), [&](std::size_t, index_range share) {
    std::vector<local_index> rows;
    for (std::size_t g = share.first; g < share.last; ++g) {
      rows.clear();
      for (const local_index node : members.columns_of(g)) {
        for (std::size_t c = 0; c < block; ++c) rows.push_back(to_local(node * block + c));
      }
      orthonormalise(fine, rows, coarse, g * count);
    }
  });
  const auto for_each_entry = [&](std::size_t i, auto visit) {
    const std::size_t g = groups.of_node[i / block];
    for (std::size_t m = 0; m < count && g != aggregates::none; ++m) {
      if (fine[m][i] != 0) visit(g * count + m, fine[m][i]);
    }
  };
  compressed_rows<T> p{{.rows = groups.of_node.size() * block, .cols = groups.size() * count}};
  for (std::size_t i = 0; i < p.rows; ++i) {
    for_each_entry(i, [&](std::size_t j, double value) {
      p.columns.push_back(to_local(j));
      p.values.push_back(convert<T>(value));
    });
    p.offsets.push_back(to_local(p.columns.size()));
  }
  fine = std::move(coarse);
  return p;
}

/// I - `weight` D^-1 A. A row without a diagonal becomes zero.
template <number T>
own_rows<T> jacobi_step(own_rows<T> a, double weight, std::size_t threads) {
  buffer<T> factors(a.local.rows);
  for_each_row_share(a.local, threads, 1, [&](std::size_t, index_range share) {
    for (std::size_t i = share.first; i < share.last; ++i) {
      const auto middle = a.local.find(i, i);
      const T diagonal = middle ? a.local.values[*middle] : T(0);
      factors[i] = diagonal == T(0) ? T(0) : convert<T>(-weight) / diagonal;
      for (std::size_t k = a.local.offsets[i]; k < a.local.offsets[i + 1]; ++k)
        a.local.values[k] = times(a.local.values[k], factors[i]);
      if (diagonal != T(0)) a.local.values[*middle] += T(1);
    }
  });
  for (auto& e : a.coupled) e.value = times(e.value, factors[e.row - a.block.rows.first]);
  return a;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
