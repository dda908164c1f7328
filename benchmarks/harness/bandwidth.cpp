// Reads a buffer far larger than the cache. The variants differ in the number of streams and in prefetching.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "serve.hpp"

namespace {

using line [[gnu::vector_size(64)]] = std::uint64_t;

constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t lookahead = 32;

/// Line k holds k in each of its words.
std::span<const line> make_buffer() {
  const auto cache = static_cast<std::size_t>(std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), 64L << 20U));
  const std::size_t bytes = 8 * cache / huge_page * huge_page;
  auto* const lines = static_cast<line*>(std::aligned_alloc(huge_page, bytes + huge_page));
  madvise(lines, bytes, MADV_HUGEPAGE);
  const std::size_t count = bytes / sizeof(line);
#pragma omp parallel for
  for (std::size_t k = 0; k < count; ++k) lines[k] = line{} + k;
  return {lines, count};
}

template <std::size_t Streams, bool Prefetch>
std::uint64_t sum_of(const line* lines, std::size_t length) {
  line sum{};
  for (std::size_t k = 0; k < length; ++k) {
#pragma GCC unroll 8
    for (std::size_t stream = 0; stream < Streams; ++stream) {
      if constexpr (Prefetch) __builtin_prefetch(lines + stream * length + k + lookahead);
      sum += lines[stream * length + k];
    }
  }
  std::uint64_t total = 0;
  for (std::size_t word = 0; word < 8; ++word) total += sum[word];
  return total;
}

std::span<const line> buffer() {
  static const std::span<const line> lines = make_buffer();
  return lines;
}

template <std::size_t Streams, bool Prefetch>
bench::trial reading(const bench::job& job) {
  // An odd length keeps the streams out of each other's cache sets.
  const std::size_t length = (buffer().size() / job.threads / Streams - 64) | 1U;
  const std::size_t count = length * Streams * job.threads;
  const auto total = std::make_shared<std::uint64_t>();
  const auto run = [=, threads = job.threads] {
    std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (std::size_t part = 0; part < threads; ++part) {
      sum += sum_of<Streams, Prefetch>(buffer().data() + part * Streams * length, length);
    }
    *total = sum;
  };
  return {run, [=] {
            return bench::findings{*total == 4 * count * (count - 1) ? 0.0 : 2.0, count * sizeof(line)};
          }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {"",
                       {{"1 stream", reading<1, false>},
                        {"1 stream, prefetched", reading<1, true>},
                        {"4 streams", reading<4, false>},
                        {"4 streams, prefetched", reading<4, true>},
                        {"8 streams, prefetched", reading<8, true>}}});
}
