// What all model problems share: their size, their options, and how a part's rows are filled.
#pragma once

#include <concepts>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include <lacuna/core/threads.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace gallery {

/// A box of cells. Cell (x, y, z) has the number `x + nx * (y + ny * z)`.
struct grid {
  std::size_t nx;
  std::size_t ny;
  std::size_t nz;

  /// A cube.
  grid(std::integral auto side) : grid(side, side, side) {}  // NOLINT(*-explicit-*): a side is a size

  /// A single layer.
  grid(std::integral auto x, std::integral auto y) : grid(x, y, 1) {}

  grid(std::integral auto x, std::integral auto y, std::integral auto z)
      : nx(static_cast<std::size_t>(x)), ny(static_cast<std::size_t>(y)), nz(static_cast<std::size_t>(z)) {}

  [[nodiscard]] std::size_t cells() const { return nx * ny * nz; }
};

/// Which rows to generate. The matrix itself depends on `seed` alone.
struct options {
  std::size_t part = 0;     ///< gets the cells `even_part(cells, parts, part)`
  std::size_t parts = 1;    ///< usually the number of ranks
  std::uint64_t seed = 1;   ///< picks the coefficients
  std::size_t threads = 0;  ///< 0 asks for the default
};

}  // namespace gallery

namespace detail {

/// The cells of the part that `wanted` names, once the request is known to be sound and to fit.
inline index_range own_cells(std::string_view name, const gallery::grid& size, const gallery::options& wanted,
                             std::size_t entries_per_cell) {
  double cells = 1;
  for (const std::size_t side : {size.nx, size.ny, size.nz}) {
    const auto typed = static_cast<std::ptrdiff_t>(side);
    if (typed < 1) fail<argument_error>(name, " needs sizes of at least 1, not ", typed);
    cells *= static_cast<double>(side);
  }
  if (wanted.part >= wanted.parts) {
    fail<argument_error>(name, " has no part ", wanted.part, " of ", wanted.parts, "; parts count from 0");
  }
  const std::string what = text(name, " of size ", cells);
  if (cells > 0x1p56) fail<limit_error>(what, " has too many entries for 64-bit indices");
  const index_range own = even_part(size.cells(), wanted.parts, wanted.part);
  require_memory(static_cast<double>(own.size() * entries_per_cell) * sizeof(triplet<double>), what);
  return own;
}

/// Calls `work(share, cells)` on threads, for an even split of `cells` into `shares`.
inline void for_each_cell_share(index_range cells, std::size_t shares,
                                function_ref<void(std::size_t, index_range)> work) {
  for_each_share(cells.size(), shares, [&](std::size_t share, index_range some) {
    work(share, {cells.first + some.first, cells.first + some.last});
  });
}

/// Collects the entries that `rows(some_cells, emit)` passes to `emit(row, col, value)`. It runs twice,
/// first to count, so that the threads then write straight into one array of the right size.
template <class Rows>
triplets<double> collect_rows(std::size_t order, index_range cells, std::size_t threads, const Rows& rows) {
  const std::size_t shares = parts_for(cells.size() * 8, thread_count(threads));
  std::vector<std::size_t> starts(shares + 1);
  for_each_cell_share(cells, shares, [&](std::size_t share, index_range some) {
    std::size_t count = 0;
    rows(some, [&](std::size_t /*row*/, std::size_t /*col*/, double /*value*/) { ++count; });
    starts[share + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  triplets<double> result(order, order);
  triplet<double>* const all = result.extend(starts.back()).data();
  for_each_cell_share(cells, shares, [&](std::size_t share, index_range some) {
    triplet<double>* next = all + starts[share];
    rows(some, [&](std::size_t row, std::size_t col, double value) { *next++ = {row, col, value}; });
  });
  return result;
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
