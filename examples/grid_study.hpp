// What heat and transport share: solving on finer and finer grids, and reporting the errors.
#pragma once

#include <cmath>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/sparse/diag.hpp>

#include "picture.hpp"

namespace lc = lacuna;

/// With `comm::overlap` or another in the place of `comm::named`, the policy is fixed when compiling.
using stencil = lc::distributed_matrix<lc::diag, double, lc::comm::named>;

/// The computed and the exact solution at the last step, on a grid with `side` unknowns a line.
struct solution {
  lc::distributed_vector<double> u;
  lc::distributed_vector<double> exact;
  std::size_t side;
  std::size_t steps;
};

/// Solves with the spacing 1 / m.
using grid_solver = solution (*)(const lc::mpi::communicator& world, std::size_t m,
                                 const lc::matrix_options&);

/// The whole program: `NAME [POLICY [LARGEST_M [PICTURE.svg]]]`. m doubles from `coarsest` on.
inline int grid_study(int argc, char** argv, const std::string& name, std::size_t coarsest,
                      grid_solver solve) {
  const lc::mpi::environment mpi(argc, argv);
  const lc::mpi::communicator world(MPI_COMM_WORLD);
  const bool speaks = world.rank() == 0;
  std::vector<std::string> words{"overlap", "320", name + ".svg"};
  std::copy_n(argv + 1, std::min(argc - 1, 3), words.begin());
  try {
    const std::size_t finest = std::strtoul(words[1].c_str(), nullptr, 10);
    if (argc > 4 || words[0].starts_with('-') || finest < coarsest || finest > 100'000) {
      throw lc::argument_error("usage: " + name + " [POLICY [LARGEST_M [PICTURE.svg]]], with m from " +
                               std::to_string(coarsest) + " to 100000");
    }
    double last_error = NAN;
    for (std::size_t m = coarsest; m <= finest; m *= 2) {
      const double start = MPI_Wtime();
      solution s = solve(world, m, {.comm = words[0]});
      const double seconds = MPI_Wtime() - start;
      lc::axpy(-1.0, s.u, s.exact);
      const double error = lc::norm2(s.exact) / static_cast<double>(m);
      if (speaks && m == coarsest)
        std::printf("%6s %8s %11s %6s %9s\n", "m", "steps", "error", "order", "seconds");
      const std::string order = m == coarsest ? "-" : std::to_string(std::log2(last_error / error));
      if (speaks) std::printf("%6zu %8zu %11.4e %6.5s %9.3f\n", m, s.steps, error, order.c_str(), seconds);
      last_error = error;
      if (2 * m > finest) draw(s.u, s.side, words[2]);
    }
    if (speaks) std::cout << "The solution is drawn in " << words[2] << '\n';
    return 0;
  } catch (const lc::error& e) {
    if (speaks) std::cerr << name << ": " << e.what() << '\n';
    return 2;
  }
}
