// A workload dealt out among the ranks, so that a tenth of the entries are for another rank's rows.
#pragma once

#include "entries.hpp"
#include "ranks.hpp"

namespace bench {

/// This rank's entries, in row order. One in ten, picked as whole "rows" or as single "entries", comes from
/// the rank before its owner.
inline std::vector<entry> dealt_entries(const workload& a, const std::string& pick) {
  const team ranks = world_team();
  std::vector<entry> mine;
  for (std::size_t owner = 0; owner < ranks.size; ++owner) {
    const share rows = share_of(owner, a.rows, a.block);
    a.for_each_entry(rows.first, rows.first + rows.size, [&](std::size_t i, std::size_t j, double value) {
      const std::size_t key = pick == "rows" ? i : i * a.cols + j;
      const bool strays = (key * key * 0x9e37'79b9'7f4a'7c15 >> 40U) % 10 == 0;
      if (owner == (ranks.rank + (strays ? 1 : 0)) % ranks.size)
        mine.push_back({static_cast<std::int32_t>(i), static_cast<std::int32_t>(j), value});
    });
  }
  return mine;
}

}  // namespace bench
