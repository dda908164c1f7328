// All of lacuna, with the parts that need MPI.
#pragma once

#include <lacuna/lacuna.hpp>
#include <lacuna/mpi/column_blocks.hpp>
#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/comm_overlap.hpp>
#include <lacuna/mpi/comm_ring.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/mpi/ring_multiply.hpp>
