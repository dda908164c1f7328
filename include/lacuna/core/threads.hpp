// Threads. A thread count is a value that is passed along; the host's OpenMP settings never change.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <span>

#include <lacuna/core/function_ref.hpp>
#include <lacuna/core/held_failure.hpp>
#include <lacuna/core/index.hpp>

#if LACUNA_WITH_OPENMP
#include <omp.h>
#endif

namespace lacuna::inline LACUNA_ABI {

/// The most threads that one operation uses.
inline constexpr std::size_t max_threads = 256;

namespace detail {

/// This process's share of the node's cores. A communicator lowers it when it meets other ranks there.
inline std::atomic<std::size_t> core_share{max_threads};

}  // namespace detail

/// The threads to use for a request: 0 asks for OpenMP's default, up to this rank's share of the cores.
inline std::size_t thread_count([[maybe_unused]] std::size_t requested = 0) {
#if LACUNA_WITH_OPENMP
  if (requested != 0) return std::min(requested, max_threads);
  return std::min(static_cast<std::size_t>(omp_get_max_threads()), detail::core_share.load());
#else
  return 1;
#endif
}

namespace detail {

/// Waking a thread costs about as much as streaming this many numbers from cache.
inline constexpr std::size_t least_work_per_thread = 9000;

/// How many of `threads` are worth waking for `work` entries or vector elements.
constexpr std::size_t parts_for(std::size_t work, std::size_t threads) {
  return std::clamp<std::size_t>(work / least_work_per_thread, 1, threads);
}

inline void run_parts(std::size_t parts, function_ref<void(std::size_t)> work) {
  held_failure failure;
#if LACUNA_WITH_OPENMP
#pragma omp parallel for num_threads(static_cast<int>(parts)) schedule(static, 1) firstprivate(work)
#endif
  for (std::size_t part = 0; part < parts; ++part) failure.attempt([&] { work(part); }, part);
  failure.rethrow();
}

/// Calls `work(part)` for each part, a thread each. The lowest part's exception reaches the caller.
template <std::invocable<std::size_t> Work>
void for_each_part(std::size_t parts, const Work& work) {
  if (parts == 1) {
    work(std::size_t{0});
  } else if (parts > 1) {
    run_parts(parts, work);
  }
}

/// Calls `work(part, indices)` on an even split of `size` indices into `parts`. Inlined, it would have each
/// `work` compiled twice.
[[gnu::noinline]] inline void for_each_share(std::size_t size, std::size_t parts,
                                             function_ref<void(std::size_t, index_range)> work) {
  for_each_part(parts, [&](std::size_t part) { work(part, even_part(size, parts, part)); });
}

/// Calls `work(member, team)` on each member of a team that runs at once. OpenMP may give it fewer than
/// `threads`. `work` must not throw.
inline void for_each_member([[maybe_unused]] std::size_t threads,
                            function_ref<void(std::size_t, std::size_t)> work) {
#if LACUNA_WITH_OPENMP
#pragma omp parallel num_threads(static_cast<int>(threads)) firstprivate(work)
  work(static_cast<std::size_t>(omp_get_thread_num()), static_cast<std::size_t>(omp_get_num_threads()));
#else
  work(0, 1);
#endif
}

/// Calls `work(k)` for all k, in parallel within each stage `starts[s]` to `starts[s + 1]` and with a
/// barrier between stages. `work` must not throw.
inline void for_each_in_stages(std::span<const std::size_t> starts, [[maybe_unused]] std::size_t threads,
                               function_ref<void(std::size_t)> work) {
#if LACUNA_WITH_OPENMP
#pragma omp parallel num_threads(static_cast<int>(threads))
#endif
  for (std::size_t stage = 0; stage + 1 < starts.size(); ++stage) {
#if LACUNA_WITH_OPENMP
#pragma omp for schedule(static)
#endif
    for (std::size_t k = starts[stage]; k < starts[stage + 1]; ++k) work(k);
  }
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
