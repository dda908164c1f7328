#include "support/mpi_calls.hpp"

#include <mpi.h>

#include <algorithm>

namespace {

support::mpi_calls calls;

int count(int& alive, int change, int code) {
  if (code == MPI_SUCCESS) alive += change;
  return code;
}

/// MPI sets a request to null when it frees it. A persistent one completes and stays.
int count_ended(MPI_Request* requests, int size, const auto& call) {
  const auto ended = [&] {
    return static_cast<int>(std::count(requests, requests + size, MPI_REQUEST_NULL));
  };
  const int before = ended();
  const int code = call();
  calls.requests -= ended() - before;
  return code;
}

}  // namespace

support::mpi_calls& support::mpi_calls_so_far() {
  return calls;
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {
int MPI_Allreduce(const void* in, void* out, int size, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  ++calls.spinning_waits;
  return PMPI_Allreduce(in, out, size, type, op, comm);
}
int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  ++calls.spinning_waits;
  return count_ended(request, 1, [&] { return PMPI_Wait(request, status); });
}
int MPI_Test(MPI_Request* request, int* done, MPI_Status* status) {
  ++calls.tests;
  return count_ended(request, 1, [&] { return PMPI_Test(request, done, status); });
}
int MPI_Testall(int size, MPI_Request* requests, int* done, MPI_Status* statuses) {
  return count_ended(requests, size, [&] { return PMPI_Testall(size, requests, done, statuses); });
}
int MPI_Request_free(MPI_Request* request) {
  return count(calls.requests, -1, PMPI_Request_free(request));
}

int MPI_Send_init(const void* in, int size, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                  MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Send_init(in, size, type, to, tag, comm, made));
}
int MPI_Recv_init(void* out, int size, MPI_Datatype type, int from, int tag, MPI_Comm comm,
                  MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Recv_init(out, size, type, from, tag, comm, made));
}
int MPI_Isend(const void* in, int size, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Isend(in, size, type, to, tag, comm, made));
}
int MPI_Irecv(void* out, int size, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Irecv(out, size, type, from, tag, comm, made));
}
int MPI_Ibarrier(MPI_Comm comm, MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Ibarrier(comm, made));
}
int MPI_Ibcast(void* data, int size, MPI_Datatype type, int root, MPI_Comm comm, MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Ibcast(data, size, type, root, comm, made));
}
int MPI_Iallreduce(const void* in, void* out, int size, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
                   MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Iallreduce(in, out, size, type, op, comm, made));
}
int MPI_Iallgather(const void* in, int sent, MPI_Datatype in_type, void* out, int received,
                   MPI_Datatype out_type, MPI_Comm comm, MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Iallgather(in, sent, in_type, out, received, out_type, comm, made));
}
int MPI_Ialltoall(const void* in, int sent, MPI_Datatype in_type, void* out, int received,
                  MPI_Datatype out_type, MPI_Comm comm, MPI_Request* made) {
  return count(calls.requests, 1, PMPI_Ialltoall(in, sent, in_type, out, received, out_type, comm, made));
}
int MPI_Iallgatherv(const void* in, int sent, MPI_Datatype in_type, void* out, const int* received,
                    const int* places, MPI_Datatype out_type, MPI_Comm comm, MPI_Request* made) {
  return count(calls.requests, 1,
               PMPI_Iallgatherv(in, sent, in_type, out, received, places, out_type, comm, made));
}
int MPI_Ineighbor_alltoallv(const void* in, const int* sent, const int* in_places, MPI_Datatype in_type,
                            void* out, const int* received, const int* out_places, MPI_Datatype out_type,
                            MPI_Comm comm, MPI_Request* made) {
  return count(calls.requests, 1,
               PMPI_Ineighbor_alltoallv(in, sent, in_places, in_type, out, received, out_places, out_type,
                                        comm, made));
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) {
  ++calls.duplicates;
  return count(calls.communicators, 1, PMPI_Comm_dup(comm, made));
}
int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  return count(calls.communicators, colour == MPI_UNDEFINED ? 0 : 1,
               PMPI_Comm_split(comm, colour, key, made));
}
int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* made) {
  return count(calls.communicators, 1, PMPI_Comm_split_type(comm, type, key, info, made));
}
int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int in, const int* sources, const int* in_weights, int out,
                                   const int* targets, const int* out_weights, MPI_Info info, int reorder,
                                   MPI_Comm* made) {
  ++calls.graphs;
  return count(calls.communicators, 1,
               PMPI_Dist_graph_create_adjacent(comm, in, sources, in_weights, out, targets, out_weights, info,
                                               reorder, made));
}
int MPI_Comm_free(MPI_Comm* comm) {
  return count(calls.communicators, -1, PMPI_Comm_free(comm));
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* memory, MPI_Win* made) {
  return count(calls.windows, 1, PMPI_Win_allocate(size, unit, info, comm, memory, made));
}
int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* memory,
                            MPI_Win* made) {
  return count(calls.windows, 1, PMPI_Win_allocate_shared(size, unit, info, comm, memory, made));
}
int MPI_Win_free(MPI_Win* window) {
  return count(calls.windows, -1, PMPI_Win_free(window));
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* release,
                           int* made, void* state) {
  return count(calls.keys, 1, PMPI_Comm_create_keyval(copy, release, made, state));
}
int MPI_Comm_free_keyval(int* key) {
  return count(calls.keys, -1, PMPI_Comm_free_keyval(key));
}

int MPI_File_open(MPI_Comm comm, const char* name, int mode, MPI_Info info, MPI_File* made) {
  return count(calls.files, 1, PMPI_File_open(comm, name, mode, info, made));
}
int MPI_File_close(MPI_File* file) {
  return count(calls.files, -1, PMPI_File_close(file));
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
