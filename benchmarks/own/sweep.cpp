// L x = b across ranks, for the lower triangle of A.
#include <lacuna/mpi/distributed_triangular.hpp>

#include "distributed.hpp"

namespace {

/// The largest residual of a rank's rows, as a multiple of what rounding allows.
double residual_of(const bench::workload& a, const lc::distributed_vector<double>& mine) {
  std::vector<double> x = mine.gather();
  x.resize(a.rows);
  mine.space().group().broadcast(std::span(x));
  double worst = 0;
  for (std::size_t i = mine.first(); i < mine.space().owned().last; ++i) {
    double residual = 1;
    double size = 1;
    a.for_each_entry(i, i + 1, [&](std::size_t, std::size_t j, double value) {
      residual -= j <= i ? value * x[j] : 0;
      size += j <= i ? std::abs(value * x[j]) : 0;
    });
    worst = std::isfinite(residual) ? std::max(worst, std::abs(residual) / (1e-13 * size)) : INFINITY;
  }
  return worst;
}

bench::trial sweep(const bench::job& job) {
  const auto s = std::make_shared<bench::linear_system>(job.matrix);
  lc::fill(s->y, 1.0);
  const double start = MPI_Wtime();
  const auto L = std::make_shared<lc::distributed_triangular<lc::automatic>>(s->A, lc::lower);
  const double setup_seconds = MPI_Wtime() - start;
  const auto inspect = [s, L, a = job.matrix] {
    return bench::findings{residual_of(a, s->x), 0, lc::detail::text(L->busy_stages(), " of ", L->stages())};
  };
  return {[s, L] { L->solve(s->y, s->x); }, inspect, setup_seconds};
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv, {lc::build_info(), {{"sweep", sweep}}}, bench::world_team());
}
