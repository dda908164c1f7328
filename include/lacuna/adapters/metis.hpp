// METIS as a `partitioner`. Link with -lmetis, which the Meson dependency carries if it was found.
#pragma once

#include <metis.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include <lacuna/ordering/partitioner.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Multilevel k-way partitioning (Karypis and Kumar, 1998). The same seed gives the same parts.
struct metis {
  int seed = 1;

  std::vector<std::size_t> operator()(const sparsity& graph, std::span<const std::size_t> weights,
                                      std::size_t parts) const {
    std::vector<std::size_t> part_of(graph.rows);
    // METIS divides by zero for one part, and prints complaints if it has too little to cut.
    if (parts == 1 || graph.rows < 2 * parts) {
      for (std::size_t i = 0; i < graph.rows; ++i) part_of[i] = i * parts / graph.rows;
      return part_of;
    }
    const std::size_t total = std::reduce(weights.begin(), weights.end());
    constexpr auto most = static_cast<std::size_t>(std::numeric_limits<idx_t>::max());
    if (std::max(graph.entries(), total) > most)
      detail::fail<limit_error>("this METIS takes up to ", most, " edges, and as much in weights");
    const auto as_idx = [](const auto& all) {
      std::vector<idx_t> copy(all.size() + 1);
      std::ranges::transform(all, copy.begin(), [](auto each) { return static_cast<idx_t>(each); });
      return copy;
    };
    auto offsets = as_idx(graph.offsets);
    auto columns = as_idx(graph.columns);
    auto loads = as_idx(weights);
    // A vertex that outweighs a part would leave METIS with parts that it cannot fill.
    for (idx_t& load : loads) load = std::clamp<idx_t>(load, 1, static_cast<idx_t>(total / parts / 2 + 1));
    std::array<idx_t, METIS_NOPTIONS> options{};
    METIS_SetDefaultOptions(options.data());
    options[METIS_OPTION_SEED] = seed;
    auto vertices = static_cast<idx_t>(graph.rows);
    auto wanted = static_cast<idx_t>(parts);
    idx_t constraints = 1;
    idx_t cut = 0;
    std::vector<idx_t> found(graph.rows);
    const int code =
        METIS_PartGraphKway(&vertices, &constraints, offsets.data(), columns.data(), loads.data(), nullptr,
                            nullptr, &wanted, nullptr, nullptr, options.data(), &cut, found.data());
    if (code == METIS_ERROR_MEMORY) detail::fail<limit_error>("METIS ran out of memory");
    if (code != METIS_OK) detail::fail<error>("METIS failed with code ", code);
    std::ranges::transform(found, part_of.begin(), [](idx_t part) { return static_cast<std::size_t>(part); });
    return part_of;
  }
};

}  // namespace lacuna::inline LACUNA_ABI
