// The one place that includes MPI, and the checks round its calls.
#pragma once

// Without these, mpi.h pulls in the C++ bindings, which need a library of their own.
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <array>
#include <complex>
#include <concepts>
#include <utility>

#include <lacuna/core/error.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Turns the code that an MPI call returned into an exception.
inline void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> words{};
  int length = 0;
  MPI_Error_string(code, words.data(), &length);
  fail<error>("MPI failed: ", std::string_view(words.data(), static_cast<std::size_t>(length)));
}

inline bool mpi_has_started() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0;
}

/// Whether MPI may be called. A destructor that runs after `MPI_Finalize` must leave its handles alone.
inline bool mpi_is_running() {
  int ended = 0;
  MPI_Finalized(&ended);
  return mpi_has_started() && ended == 0;
}

/// A count or a rank as the `int` that MPI takes.
inline int mpi_int(std::size_t n) {
  if (!std::in_range<int>(n)) fail<limit_error>(n, " is too large a count for MPI");
  return static_cast<int>(n);
}

/// The answer of `MPI_Comm_rank` or `MPI_Comm_size`.
inline std::size_t ask_mpi(int (*question)(MPI_Comm, int*), MPI_Comm about) {
  int answer = 0;
  check_mpi(question(about, &answer));
  return static_cast<std::size_t>(answer);
}

/// Collective: a new communicator for the ranks of `comm` that share memory with this one, in their order.
inline MPI_Comm split_by_node(MPI_Comm comm) {
  MPI_Comm node = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  return node;
}

/// The types that MPI can reduce by itself.
template <class T>
concept mpi_arithmetic = std::floating_point<T> || std::same_as<T, std::size_t>;

template <mpi_arithmetic T>
MPI_Datatype mpi_type() {
  if constexpr (std::same_as<T, float>) return MPI_FLOAT;
  if constexpr (std::same_as<T, double>) return MPI_DOUBLE;
  if constexpr (std::same_as<T, long double>) return MPI_LONG_DOUBLE;
  return MPI_UINT64_T;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
