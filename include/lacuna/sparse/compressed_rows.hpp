// The common form that every format is built from and converts back to.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/precision.hpp>
#include <lacuna/core/threads.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Where a matrix has entries. Row i has the columns `columns[offsets[i]]` up to
/// `columns[offsets[i + 1] - 1]`, in ascending order and each once.
struct sparsity {
  std::size_t rows = 0;
  std::size_t cols = 0;
  buffer<local_index> offsets = {0};
  buffer<local_index> columns = {};

  [[nodiscard]] std::size_t entries() const { return offsets[rows]; }

  /// The positions of the entries of row `i`, or of a range of rows.
  [[nodiscard]] index_range row(std::size_t i) const { return {offsets[i], offsets[i + 1]}; }
  [[nodiscard]] index_range span_of(index_range some) const {
    return {offsets[some.first], offsets[some.last]};
  }

  [[nodiscard]] std::span<const local_index> columns_of(std::size_t i) const {
    return {columns.data() + offsets[i], columns.data() + offsets[i + 1]};
  }

  /// From the leftmost to the rightmost column of some rows.
  [[nodiscard]] index_range columns_used(index_range some) const {
    index_range used{cols, 0};
    for (std::size_t i = some.first; i < some.last; ++i) {
      if (row(i).empty()) continue;
      used.first = std::min<std::size_t>(used.first, columns[offsets[i]]);
      used.last = std::max<std::size_t>(used.last, columns[offsets[i + 1] - 1] + 1);
    }
    return used.last == 0 ? index_range{} : used;
  }

  /// The position of the first entry of row `i` at or right of column `j`, or the row's end.
  [[nodiscard]] std::size_t lower_bound(std::size_t i, std::size_t j) const {
    // Unlike in the standard search, no branch depends on a comparison.
    std::size_t k = offsets[i];
    for (std::size_t left = offsets[i + 1] - k; left != 0; left /= 2)
      k += (columns[k + (left - 1) / 2] < j ? 1U : 0U) * ((left + 1) / 2);
    return k;
  }

  /// The position of entry (`i`, `j`), if it is stored.
  [[nodiscard]] std::optional<std::size_t> find(std::size_t i, std::size_t j) const {
    const std::size_t k = lower_bound(i, j);
    if (k == offsets[i + 1] || columns[k] != j) return std::nullopt;
    return k;
  }
};

/// A matrix as plain compressed sparse rows: a pattern and a value for each of its entries.
template <storable Value>
struct compressed_rows : sparsity {
  using value_type = Value;
  buffer<Value> values = {};
};

namespace detail {

inline bool same_pattern(const sparsity& a, const sparsity& b) {
  return a.offsets == b.offsets && a.columns == b.columns;
}

inline void require_local_size(std::size_t rows, std::size_t cols) {
  if (rows > max_local_size || cols > max_local_size) {
    fail<limit_error>("a ", shape_text(rows, cols),
                      " matrix is too large for one process, which holds up to ", max_local_size,
                      " rows and columns");
  }
}

inline void require_local_entries(std::size_t entries) {
  if (entries > max_local_entries) {
    fail<limit_error>("a matrix of ", entries,
                      " stored values is too large for one process, which holds up to ", max_local_entries);
  }
}

/// Turns counts, each stored one place after its own, into offsets.
inline void counts_to_offsets(std::span<local_index> offsets) {
  std::size_t total = offsets[0] = 0;
  for (local_index& offset : offsets) offset = to_local(total += offset);
  require_local_entries(total);
}

/// Cuts the rows into `parts` ranges of equal work, at multiples of `granule`. Returns `parts + 1` bounds.
/// A row costs its entries, and about two more for x and y.
template <class Offset>
std::vector<std::size_t> balanced_cuts(std::span<const Offset> offsets, std::size_t parts,
                                       std::size_t granule) {
  const std::size_t rows = offsets.size() - 1;
  const auto work_before = [&](const Offset& offset) {
    return static_cast<std::size_t>(offset - offsets[0]) +
           2 * static_cast<std::size_t>(&offset - offsets.data());
  };
  std::vector<std::size_t> cuts(parts + 1, rows);
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t goal = work_before(offsets[rows]) * part / parts;
    const auto row = std::partition_point(offsets.begin(), offsets.end(),
                                          [&](const Offset& offset) { return work_before(offset) < goal; });
    cuts[part] =
        std::min(rows, (static_cast<std::size_t>(row - offsets.begin()) + granule / 2) / granule * granule);
  }
  return cuts;
}

/// Calls `work(part, rows)` on up to `threads` ranges of rows of equal work, cut at multiples of `granule`.
[[gnu::noinline]] inline void for_each_row_share(const sparsity& a, std::size_t threads, std::size_t granule,
                                                 function_ref<void(std::size_t, index_range)> work) {
  const std::size_t parts = parts_for(a.entries(), threads);
  const auto cuts = balanced_cuts(std::span(a.offsets), parts, granule);
  for_each_part(parts, [&](std::size_t part) { work(part, {cuts[part], cuts[part + 1]}); });
}

/// `to[k] = f(from[k])` for arrays that do not overlap, in SIMD even at -O2.
template <class From, class To, class Function>
void transform_n(const From* __restrict from, std::size_t count, To* __restrict to, Function f) {
  constexpr std::size_t step = 16;
  std::size_t k = 0;
  for (; k + step <= count; k += step) {
    for (std::size_t lane = 0; lane < step; ++lane) to[k + lane] = f(from[k + lane]);
  }
  for (; k < count; ++k) to[k] = f(from[k]);
}

/// Copies the array `from` over `to` on threads, converting each item.
template <class Item, class From>
void copy_into(buffer<Item>& to, const From& from, std::size_t threads) {
  to.resize(from.size());
  for_each_share(from.size(), parts_for(from.size(), threads), [&](std::size_t, index_range share) {
    transform_n(from.data() + share.first, share.size(), to.data() + share.first,
                [](const auto& item) { return convert<Item>(item); });
  });
}

/// Calls `visit(k)` on a spread of indices below `count`: all of a few, and up to 1024 of many. The
/// spacing is uneven, so that it cannot fall in step with a grid. Returns how many.
[[gnu::noinline]] inline std::size_t for_each_sample(std::size_t count,
                                                     function_ref<void(std::size_t)> visit) {
  const std::size_t samples = std::min(count, std::clamp<std::size_t>(count / 32, 64, 1024));
  for (std::size_t k = 0; k < samples; ++k) {
    const index_range stratum = even_part(count, samples, k);
    visit(stratum.first + ((k * k * 0x9e37'79b9'7f4a'7c15) >> 32U) % stratum.size());
  }
  return samples;
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
