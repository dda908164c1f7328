// Counts the program's allocations, to show that a step makes none.
#pragma once

#include <cstddef>

namespace support {

/// The calls of `operator new` so far, on all threads, and the bytes that they asked for.
std::size_t allocations();
std::size_t allocated_bytes();

}  // namespace support
