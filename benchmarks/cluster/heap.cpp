// The allocation functions that lacuna and the standard containers use.
#include "heap.hpp"

#include <malloc.h>

#include <algorithm>
#include <new>

cluster::heap_count cluster::heap;

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* const memory = memalign(static_cast<std::size_t>(alignment), bytes);
  if (memory == nullptr) throw std::bad_alloc();
  cluster::heap.now += static_cast<std::ptrdiff_t>(malloc_usable_size(memory));
  cluster::heap.peak = std::max(cluster::heap.peak, cluster::heap.now);
  return memory;
}
void* operator new(std::size_t bytes) {
  return operator new(bytes, std::align_val_t{alignof(std::max_align_t)});
}

void operator delete(void* memory) noexcept {
  cluster::heap.now -= static_cast<std::ptrdiff_t>(malloc_usable_size(memory));
  free(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  operator delete(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}
