#include "allocations.hpp"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace {

// Any stronger order would tell ThreadSanitizer that threads which allocate have synchronised.
constexpr auto relaxed = std::memory_order_relaxed;

std::atomic<std::size_t> calls = 0;
std::atomic<std::size_t> bytes = 0;
std::atomic<std::size_t> held = 0;
std::atomic<std::size_t> failing_size = SIZE_MAX;
std::atomic<std::ptrdiff_t> until_failure = 0;

void* allocate(std::size_t size, std::size_t alignment) noexcept {
  calls.fetch_add(1, relaxed);
  bytes.fetch_add(size, relaxed);
  void* memory = nullptr;
  if (posix_memalign(&memory, std::max(alignment, alignof(std::max_align_t)), size) != 0) return nullptr;
  held.fetch_add(malloc_usable_size(memory), relaxed);
  return memory;
}

void release(void* memory) noexcept {
  held.fetch_sub(malloc_usable_size(memory), relaxed);
  std::free(memory);
}

}  // namespace

std::size_t support::allocations() {
  return calls;
}
std::size_t support::allocated_bytes() {
  return bytes;
}

std::size_t support::held_bytes() {
  return held;
}

void support::fail_allocation(std::size_t spared, std::size_t least_bytes) {
  until_failure = static_cast<std::ptrdiff_t>(spared);
  failing_size = least_bytes;
}
bool support::allocation_failed() {
  failing_size = SIZE_MAX;
  return until_failure.exchange(0) < 0;
}

// The forms for arrays call these.
void* operator new(std::size_t size, std::align_val_t alignment) {
  if (size >= failing_size.load(relaxed) && until_failure-- == 0) throw std::bad_alloc();
  if (void* memory = allocate(size, static_cast<std::size_t>(alignment))) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size) {
  return operator new(size, std::align_val_t{1});
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(size, 1);
}
void operator delete(void* memory) noexcept {
  release(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  release(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  release(memory);
}
