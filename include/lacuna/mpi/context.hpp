// The library's own side of a user's communicator.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <thread>
#include <vector>

#include <lacuna/core/threads.hpp>
#include <lacuna/mpi/api.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A bit for each core that this process may run on.
using core_set = std::array<std::uint8_t, 128>;

inline core_set allowed_cores() {
  core_set cores{};
#ifdef __linux__
  if (sched_getaffinity(0, sizeof(cores), reinterpret_cast<cpu_set_t*>(cores.data())) == 0) return cores;
#endif
  const std::size_t count = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, 8 * cores.size());
  for (std::size_t core = 0; core < count; ++core)
    cores[core / 8] |= static_cast<std::uint8_t>(1U << (core % 8));
  return cores;
}

inline std::size_t count_cores(const core_set& cores) {
  std::size_t count = 0;
  for (const std::uint8_t eight : cores) count += static_cast<std::size_t>(std::popcount(eight));
  return count;
}

/// Whether any communicator has shown this process to share its cores with more ranks than there are
/// cores. A later, smaller one cannot see those ranks, but they are still there.
inline std::atomic<bool> node_is_crowded{false};

/// A duplicate of a user's communicator, and what was learnt about its ranks. MPICH has only about 2,000
/// communicators, so there is one for each of the user's, kept as its attribute.
class context {
 public:
  MPI_Comm comm = MPI_COMM_NULL;
  std::size_t rank = 0;
  std::size_t size = 1;
  bool crowded = false;  // the same on all ranks, as blocking and non-blocking collectives do not match
  std::atomic<unsigned> tags{0};
  std::vector<std::byte> gathered;  // for reductions of a type that MPI does not know

  /// Collective the first time for each communicator.
  static std::shared_ptr<context> of(MPI_Comm users) {
    if (!mpi_is_running())
      fail<error>("MPI is not running: make a lacuna::mpi::environment, or call MPI_Init, first");
    if (users == MPI_COMM_NULL) fail<argument_error>("the communicator is MPI_COMM_NULL");
    static const int key = make_key();
    void* attribute = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(users, key, &attribute, &found));
    if (found != 0) return *static_cast<std::shared_ptr<context>*>(attribute);
    auto fresh = std::make_shared<context>(users);
    check_mpi(MPI_Comm_set_attr(users, key, new std::shared_ptr<context>(fresh)));
    return fresh;
  }

  explicit context(MPI_Comm users) {
    check_mpi(MPI_Comm_dup(users, &comm));
    check_mpi(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN));
    rank = ask(MPI_Comm_rank, comm);
    size = ask(MPI_Comm_size, comm);
    share_cores();
  }

  context(const context&) = delete;
  context& operator=(const context&) = delete;

  // This runs within the user's own MPI_Comm_free, unless something of ours outlives that.
  ~context() {
    if (mpi_is_running()) MPI_Comm_free(&comm);
  }

 private:
  static int make_key() {
    const auto release = [](MPI_Comm, int, void* attribute, void*) {
      delete static_cast<std::shared_ptr<context>*>(attribute);
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &key, nullptr));
    return key;
  }

  static std::size_t ask(int (*question)(MPI_Comm, int*), MPI_Comm about) {
    int answer = 0;
    check_mpi(question(about, &answer));
    return static_cast<std::size_t>(answer);
  }

  // The launcher may have bound each rank to cores of its own, so the node has the union of their sets.
  void share_cores() {
    MPI_Comm node = MPI_COMM_NULL;
    check_mpi(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    const std::size_t neighbours = ask(MPI_Comm_size, node);
    const core_set mine = allowed_cores();
    core_set ours{};
    check_mpi(MPI_Allreduce(mine.data(), ours.data(), mpi_int(ours.size()), MPI_BYTE, MPI_BOR, node));
    check_mpi(MPI_Comm_free(&node));

    const std::size_t share = std::clamp<std::size_t>(count_cores(ours) / neighbours, 1, count_cores(mine));
    core_share = std::min(core_share.load(), share);
    if (neighbours > count_cores(ours)) node_is_crowded = true;
    int any = node_is_crowded ? 1 : 0;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, comm));
    crowded = any != 0;
  }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
