// What a matrix looks like: the facts that decide its format and its solver.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>
#include <numeric>
#include <vector>

#include <lacuna/sparse/basic_matrix.hpp>
#include <lacuna/sparse/block_layout.hpp>
#include <lacuna/sparse/symmetry.hpp>
#include <lacuna/sparse/used_columns.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How many entries the rows, or the columns, have.
struct length_distribution {
  std::size_t min = 0;
  std::size_t max = 0;
  double mean = 0;
  double median = 0;
  std::size_t empty = 0;
  /// Element 0 counts the empty ones, and element k those with 2^(k-1) to 2^k - 1 entries.
  std::vector<std::size_t> histogram;
};

/// Exact comparisons with the mirror image, stored zeros included. A rectangular matrix passes none.
struct symmetry_summary {
  bool pattern = false;
  bool symmetric = false;
  bool hermitian = false;
  bool skew = false;
  /// The share of the entries off the diagonal whose mirror image is stored.
  double mirrored = 0;
};

/// Counts of the rows that the diagonal crosses. A difference within a sum's rounding error is a tie.
struct dominance_summary {
  /// Rows where |a_ii| is at least the sum of the other magnitudes, and those of them where it is larger.
  std::size_t weak = 0;
  std::size_t strict = 0;
  /// Rows whose diagonal entry is a stored zero, and rows that have none.
  std::size_t zero_diagonal = 0;
  std::size_t missing_diagonal = 0;
};

/// What `bcsr<size>` would store.
struct block_fill {
  std::size_t size = 0;
  std::size_t blocks = 0;
  /// Entries kept outside the blocks: those of very long rows, and those past the last whole block.
  std::size_t strays = 0;
  /// Stored values per entry: 1 if every block is full.
  double fill = 1;
};

/// The result of `analyze`.
struct analysis {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t entries = 0;
  length_distribution per_row;
  length_distribution per_column;
  /// The farthest that an entry lies below, and above, the diagonal.
  std::size_t lower_bandwidth = 0;
  std::size_t upper_bandwidth = 0;
  symmetry_summary symmetry;
  dominance_summary dominance;
  /// For blocks of 2 to 8 rows.
  std::vector<block_fill> blocks;
};

namespace detail {

/// The distribution of `count` lengths: those given, and zeros for the rest.
inline length_distribution distribution_of(std::span<const local_index> lengths, std::size_t count) {
  if (count == 0) return {};
  length_distribution out;
  out.max = lengths.empty() ? 0 : std::ranges::max(lengths);
  std::vector<std::size_t> tally(out.max + 1, 0);
  tally[0] = count - lengths.size();
  for (const local_index length : lengths) ++tally[length];
  out.empty = tally[0];
  out.histogram.resize(static_cast<std::size_t>(std::bit_width(out.max)) + 1);
  for (std::size_t length = 0; length <= out.max; ++length)
    out.histogram[static_cast<std::size_t>(std::bit_width(length))] += tally[length];
  out.mean = static_cast<double>(std::accumulate(lengths.begin(), lengths.end(), std::size_t{0})) /
             static_cast<double>(count);

  std::inclusive_scan(tally.begin(), tally.end(), tally.begin());
  const auto of_rank = [&](std::size_t rank) {
    return static_cast<std::size_t>(std::ranges::upper_bound(tally, rank) - tally.begin());
  };
  out.min = of_rank(0);
  out.median = static_cast<double>(of_rank((count - 1) / 2) + of_rank(count / 2)) / 2;
  return out;
}

inline buffer<local_index> row_lengths(const sparsity& a) {
  buffer<local_index> lengths(a.rows);
  for (std::size_t i = 0; i < a.rows; ++i) lengths[i] = to_local(a.row(i).size());
  return lengths;
}

/// In no particular order, and perhaps without those of the empty columns.
inline buffer<local_index> column_lengths(const sparsity& a) {
  const auto count = [](const sparsity& pattern) {
    buffer<local_index> lengths(pattern.cols, 0);
    for (const local_index j : pattern.columns) ++lengths[j];
    return lengths;
  };
  if (!is_mostly_empty_columns(a)) return count(a);
  sparsity squeezed = a;
  squeeze_columns(squeezed);
  return count(squeezed);
}

inline double mirrored_share(const sparsity& a) {
  if (a.rows != a.cols) return 0;
  std::size_t off_diagonal = 0;
  std::size_t mirrored = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      if (a.columns[k] == i) continue;
      ++off_diagonal;
      if (find_mirror(a, i, k)) ++mirrored;
    }
  }
  return off_diagonal == 0 ? 1 : static_cast<double>(mirrored) / static_cast<double>(off_diagonal);
}

inline block_fill block_fill_of(const sparsity& a, std::size_t size, std::size_t threads) {
  const block_finder finder(a, size);
  std::atomic<std::size_t> blocks = 0;
  std::atomic<std::size_t> in_blocks = 0;
  for_each_row_share(a, threads, size, [&](std::size_t, index_range share) {
    buffer<local_index> columns;
    std::size_t found = 0;
    std::size_t entries = 0;
    for (std::size_t b = share.first / size; b < share.last / size; ++b) {
      columns.clear();
      entries += finder.append_columns(b, columns);
      found += columns.size();
    }
    blocks += found;
    in_blocks += entries;
  });
  block_fill out{.size = size, .blocks = blocks, .strays = a.entries() - in_blocks};
  if (a.entries() != 0)
    out.fill = static_cast<double>(out.blocks * size * size + out.strays) / static_cast<double>(a.entries());
  return out;
}

/// All of an analysis that does not depend on the values.
inline analysis analyze_pattern(const sparsity& a, std::size_t threads) {
  analysis out;
  out.rows = a.rows;
  out.cols = a.cols;
  out.entries = a.entries();
  out.per_row = distribution_of(row_lengths(a), a.rows);
  out.per_column = distribution_of(column_lengths(a), a.cols);
  for (std::size_t i = 0; i < a.rows; ++i) {
    const auto columns = a.columns_of(i);
    if (columns.empty()) continue;
    if (columns.front() < i) out.lower_bandwidth = std::max(out.lower_bandwidth, i - columns.front());
    if (columns.back() > i) out.upper_bandwidth = std::max(out.upper_bandwidth, columns.back() - i);
  }
  out.symmetry.pattern = has_symmetric_pattern(a, threads);
  out.symmetry.mirrored = out.symmetry.pattern ? 1 : mirrored_share(a);
  for (std::size_t size = 2; size <= 8; ++size) out.blocks.push_back(block_fill_of(a, size, threads));
  return out;
}

template <number T>
dominance_summary dominance_of(const compressed_rows<T>& a) {
  using real = real_t<T>;
  dominance_summary out;
  for (std::size_t i = 0; i < std::min(a.rows, a.cols); ++i) {
    const auto place = a.find(i, i);
    const real diagonal = place ? magnitude(a.values[*place]) : real(0);
    real others(0);
    for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      if (k != place) others += magnitude(a.values[k]);
    }
    real slack(0);
    if constexpr (std::floating_point<real>)
      slack = static_cast<real>(a.row(i).size()) * std::numeric_limits<real>::epsilon();
    const real least = others * (real(1) - slack);
    if (least < diagonal || least == diagonal) ++out.weak;
    if (others * (real(1) + slack) < diagonal) ++out.strict;
    if (diagonal == real(0)) ++(place ? out.zero_diagonal : out.missing_diagonal);
  }
  return out;
}

}  // namespace detail

/// Describes a matrix. Every figure is counted, none estimated.
template <number T>
[[nodiscard]] analysis analyze(const compressed_rows<T>& a, std::size_t threads = 0) {
  threads = thread_count(threads);
  analysis out = detail::analyze_pattern(a, threads);
  if (out.symmetry.pattern) {
    out.symmetry.symmetric = is_symmetric(a, threads);
    out.symmetry.hermitian = complex_number<T> ? is_hermitian(a, threads) : out.symmetry.symmetric;
    out.symmetry.skew = detail::mirrors_match(
        a, threads, [&](std::size_t k, std::size_t mirror) { return a.values[k] == -a.values[mirror]; });
  }
  out.dominance = detail::dominance_of(a);
  return out;
}

template <sparse_matrix A>
[[nodiscard]] analysis analyze(const A& a) {
  return analyze(a.to_rows(), a.range_space().threads());
}

}  // namespace lacuna::inline LACUNA_ABI
