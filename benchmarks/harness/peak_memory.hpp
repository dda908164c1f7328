// The memory that a piece of work takes, as Linux counts it.
#pragma once

#include <malloc.h>

#include <fstream>
#include <functional>
#include <string>

namespace bench {

inline std::size_t status_bytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::size_t kilobytes = 0;
  for (std::string word; status >> word;) {
    if (word == field) status >> kilobytes;
  }
  return kilobytes * 1024;
}

/// The most by which the resident memory grows during `work`.
inline std::size_t peak_growth(const std::function<void()>& work) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;  // resets the peak
  const std::size_t before = status_bytes("VmRSS:");
  work();
  return status_bytes("VmHWM:") - before;
}

}  // namespace bench
