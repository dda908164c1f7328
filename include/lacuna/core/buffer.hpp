// Memory for large arrays.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string_view>
#include <type_traits>
#include <vector>

#include <lacuna/core/error.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

inline constexpr std::size_t cache_line = 64;

/// Refuses a job that cannot fit in this machine, before the system would kill the process for it.
inline void require_memory(double bytes, std::string_view what) {
  static const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (bytes > memory) {
    fail<limit_error>(what, " needs ", bytes / 1e9, " GB, but this machine has ", memory / 1e9,
                      " GB of memory");
  }
}

/// Asks for huge pages, which make the first touch several times cheaper and spare the TLB.
inline void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (bytes < 2 * huge_page) return;
  const std::size_t skip = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  madvise(static_cast<std::byte*>(memory) + skip, (bytes - skip) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

[[gnu::noinline, gnu::malloc, gnu::returns_nonnull]] inline void* allocate_array(std::size_t count,
                                                                                 std::size_t each) {
  require_memory(static_cast<double>(count) * static_cast<double>(each), "an array");
  void* memory = ::operator new(count* each, std::align_val_t{cache_line});
  advise_huge_pages(memory, count * each);
  return memory;
}

template <class T>
struct buffer_allocator {
  using value_type = T;

  buffer_allocator() = default;
  template <class U>
  explicit buffer_allocator(const buffer_allocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_array(count, sizeof(T))); }

  void deallocate(T* memory, std::size_t /*count*/) {
    ::operator delete(memory, std::align_val_t{cache_line});
  }

  template <class U>
  void construct([[maybe_unused]] U* place) {
    if constexpr (!std::is_trivially_copyable_v<U>) ::new (static_cast<void*>(place)) U;
  }

  friend bool operator==(buffer_allocator, buffer_allocator) = default;
};

}  // namespace detail

/// A `std::vector` that starts on a cache line and leaves new plain elements uninitialised, so that
/// the thread that fills a page is the first to touch it. `buffer<T>(n, T{})` gives zeros.
template <class T>
struct buffer : std::vector<T, detail::buffer_allocator<T>> {
  using base = std::vector<T, detail::buffer_allocator<T>>;
  using base::base;

  buffer() = default;
  // With an allocator of its own, a vector would copy one element at a time.
  buffer(const buffer& other) : base(other.size()) { std::copy_n(other.data(), other.size(), this->data()); }
  buffer(buffer&&) noexcept = default;
  buffer& operator=(const buffer& other) {
    base::operator=(buffer(other));
    return *this;
  }
  buffer& operator=(buffer&&) noexcept = default;
};

namespace detail {

/// Shortens `items` and gives up the rest. A long array that keeps a fair share hands its pages back to the
/// system. Any other is copied, and goes back to the heap, where the next finds its pages ready.
template <class T>
void truncate_and_release(buffer<T>& items, std::size_t size) {
  items.resize(size);
  if (items.capacity() * sizeof(T) < (std::size_t{16} << 20U) || size < items.capacity() / 8) {
    if (size < items.capacity() / 8 * 7) items = buffer<T>(items);
    return;
  }
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* const end = reinterpret_cast<std::byte*>(items.data() + size);
  const std::size_t spare = (items.capacity() - size) * sizeof(T);
  const std::size_t skip = -reinterpret_cast<std::uintptr_t>(end) % page;
  if (spare >= skip + 16 * page) madvise(end + skip, (spare - skip) / page * page, MADV_DONTNEED);
}

/// Sorts an array from place `first` on. Through pointers, so that all arrays of a type share one sort.
template <class Array>
void sort_tail(Array& items, std::size_t first = 0) {
  std::sort(items.data() + first, items.data() + items.size());
}

/// The bytes that the elements of some arrays take.
template <class... Arrays>
std::size_t bytes_of(const Arrays&... arrays) {
  return ((arrays.size() * sizeof(typename Arrays::value_type)) + ...);
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
