// Steps of the heat equation, as in examples/heat. The parameter is m.
#include "../harness/heat.hpp"

#include <lacuna/mpi/distributed_matrix.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/sparse/diag.hpp>

namespace lc = lacuna;

namespace {

bench::trial heat(const bench::job& job) {
  struct state {
    lc::distributed_matrix<lc::diag> A;
    lc::distributed_vector<double> u = A.make_vector();
    lc::distributed_vector<double> next = A.make_vector();
    int done = 0;
  };
  const bench::heat_grid grid(job);
  const bench::share rows = bench::own_share(grid.size());
  lc::triplets<double> mine(grid.size(), grid.size());
  for (std::size_t i = rows.first; i < rows.first + rows.size; ++i)
    grid.for_each_neighbour(i, [&](std::size_t j) { mine.add(i, j, 0.25); });
  const auto s = std::make_shared<state>(state{{lc::mpi::communicator(MPI_COMM_WORLD), mine}});
  std::ranges::copy(grid.values(rows, 0), s->u.local().begin());
  const auto run = [s] {
    for (int step = 0; step < bench::heat_grid::steps; ++step, ++s->done) {
      lc::multiply(s->A, s->u, s->next);
      swap(s->u, s->next);
    }
  };
  return {run, [=] { return grid.inspect(s->u.local(), s->done); }};
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv, {lc::build_info(), {{"heat", heat}}}, bench::world_team());
}
