// Preconditioners on dense matrices, as the textbooks write them.
#pragma once

#include <numeric>

#include "support/dense_reference.hpp"
#include "support/systems.hpp"

namespace textbook {

using support::wide;
using dense = support::dense_reference<wide>;

template <class T>
dense widened(const lacuna::compressed_rows<T>& a) {
  dense out(a.rows, a.cols);
  out.elements = support::widened(support::dense_reference<T>(a).elements);
  return out;
}

template <class Keep>
dense selected(dense a, Keep keep) {
  for (std::size_t k = 0; k < a.elements.size(); ++k) {
    if (!keep(k / a.cols, k % a.cols)) a.elements[k] = 0;
  }
  return a;
}

inline dense unit(std::size_t size) {
  dense out(size, size);
  for (std::size_t i = 0; i < size; ++i) out(i, i) = 1;
  return out;
}

/// By Gauss-Jordan elimination.
inline dense inverse(dense a) {
  dense out = unit(a.rows);
  for (std::size_t k = 0; k < a.rows; ++k) {
    std::size_t best = k;
    for (std::size_t i = k; i < a.rows; ++i) best = std::abs(a(i, k)) > std::abs(a(best, k)) ? i : best;
    const wide pivot = a(best, k);
    for (dense* m : {&a, &out}) {
      for (std::size_t j = 0; j < a.rows; ++j) {
        std::swap((*m)(k, j), (*m)(best, j));
        (*m)(k, j) /= pivot;
      }
    }
    for (std::size_t i = 0; i < a.rows; ++i) {
      const wide factor = i == k ? 0 : a(i, k);
      for (std::size_t j = 0; j < a.rows && factor != wide(0); ++j) {
        a(i, j) -= factor * a(k, j);
        out(i, j) -= factor * out(k, j);
      }
    }
  }
  return out;
}

/// L U, for factors in one matrix whose diagonal blocks belong to U.
inline dense product_of_factors(const dense& lu, std::size_t block = 1) {
  const auto in_lower = [=](std::size_t i, std::size_t j) { return j / block < i / block; };
  return (unit(lu.rows) + selected(lu, in_lower)) * selected(lu, std::not_fn(in_lower));
}

/// The level of fill of each block, row after row.
inline std::vector<std::size_t> fill_levels(const dense& a, std::size_t block) {
  const std::size_t n = (a.rows + block - 1) / block;
  std::vector<std::size_t> level(n * n, n * n);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < a.rows; ++j) {
      if (i == j || a(i, j) != wide(0)) level[i / block * n + j / block] = 0;
    }
  }
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t i = k + 1; i < n; ++i) {
      for (std::size_t j = k + 1; j < n; ++j)
        level[i * n + j] = std::min(level[i * n + j], level[i * n + k] + level[k * n + j] + 1);
    }
  }
  return level;
}

/// M of ILU(k).
inline dense iluk(dense a, std::size_t most, std::size_t block = 1) {
  const auto level = fill_levels(a, block);
  const std::size_t n = (a.rows + block - 1) / block;
  const auto kept = [&](std::size_t i, std::size_t j) { return level[i / block * n + j / block] <= most; };
  for (std::size_t k = 0; k < a.rows; ++k) {
    for (std::size_t i = k + 1; i < a.rows; ++i) {
      a(i, k) /= a(k, k);
      for (std::size_t j = k + 1; j < a.rows; ++j) a(i, j) -= kept(i, j) ? a(i, k) * a(k, j) : 0;
    }
  }
  return product_of_factors(a);
}

/// M of ILUT without pivoting or a limit on fill.
inline dense ilut(dense a, long double tolerance) {
  for (std::size_t i = 0; i < a.rows; ++i) {
    long double small = 0;
    for (std::size_t j = 0; j < a.rows; ++j) small = std::max(small, tolerance * std::abs(a(i, j)));
    for (std::size_t k = 0; k < a.rows; ++k) {
      if (k != i && std::abs(a(i, k)) <= small) a(i, k) = 0;
      if (k >= i) continue;
      a(i, k) /= a(k, k);
      for (std::size_t j = k + 1; j < a.rows; ++j) a(i, j) -= a(i, k) * a(k, j);
    }
  }
  return product_of_factors(a);
}

inline dense block_diagonal(const dense& a, std::size_t block) {
  return selected(a, [=](std::size_t i, std::size_t j) { return i / block == j / block; });
}

/// M = w / (2 - w) (D / w + L) D^-1 (D / w + U).
inline dense ssor(const dense& a, long double w, std::size_t block = 1) {
  const dense d = block_diagonal(a, block);
  const dense l = selected(a, [=](std::size_t i, std::size_t j) { return j / block < i / block; });
  const dense u = selected(a, [=](std::size_t i, std::size_t j) { return j / block > i / block; });
  return wide(w / (2 - w)) * ((wide(1 / w) * d + l) * inverse(d) * (wide(1 / w) * d + u));
}

/// M^-1 of FSAI: the sum of h g / g_i, where h and g are column and row i of the inverse of A on i and its
/// earlier neighbours.
inline dense fsai_inverse(const dense& a) {
  dense out(a.rows, a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    std::vector<std::size_t> near;
    for (std::size_t j = 0; j <= i; ++j) {
      if (j == i || a(i, j) != wide(0) || a(j, i) != wide(0)) near.push_back(j);
    }
    const std::size_t m = near.size();
    dense part(m, m);
    for (std::size_t k = 0; k < m * m; ++k) part.elements[k] = a(near[k / m], near[k % m]);
    part = inverse(part);
    for (std::size_t k = 0; k < m * m; ++k)
      out(near[k / m], near[k % m]) += part(k / m, m - 1) * part(m - 1, k % m) / part(m - 1, m - 1);
  }
  return out;
}

}  // namespace textbook
