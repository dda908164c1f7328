// All of lacuna that this build has the libraries for.
#pragma once

#include <lacuna/dense/dense_nodes.hpp>
#include <lacuna/io/files.hpp>
#include <lacuna/io/spy.hpp>
#include <lacuna/lacuna.hpp>

#if HAVE_MPI
#include <lacuna/mpi.hpp>
#include <lacuna/mpi/files.hpp>
#endif
#if HAVE_EIGEN
#include <lacuna/adapters/eigen.hpp>
#endif
#if HAVE_METIS
#include <lacuna/adapters/metis.hpp>
#endif
#if HAVE_SUPERLU
#include <lacuna/adapters/superlu.hpp>
#endif
