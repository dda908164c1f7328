// What a rank holds through `operator new`. SMPI loads the program once for each rank, so each has its own
// count.
#pragma once

#include <cstddef>

namespace cluster {

struct heap_count {
  std::ptrdiff_t now = 0;
  std::ptrdiff_t peak = 0;  ///< since it was last set to `now`
};

extern heap_count heap;

}  // namespace cluster
