// Solves across ranks. The time includes the preconditioner's set-up.
#include <sstream>

#include "distributed.hpp"

namespace {

template <class Preconditioner>
lc::result solve_with(const std::string& method, bench::linear_system& s, const Preconditioner& M) {
  const lc::solve_options options{.rtol = bench::solve_tolerance,
                                  .max_iterations = bench::most_iterations,
                                  .restart = bench::gmres_restart};
  if (method == "cg") return lc::cg(s.A, s.y, s.x, M, options);
  if (method == "bicgstab") return lc::bicgstab(s.A, s.y, s.x, M, options);
  return lc::gmres(s.A, s.y, s.x, M, options);
}

/// The parameter is a method and a preconditioner.
bench::trial solve(const bench::job& job) {
  std::string method;
  std::string preconditioner;
  std::istringstream(job.parameter) >> method >> preconditioner;
  const auto s = std::make_shared<bench::linear_system>(job.matrix);
  std::ranges::fill(s->y.local(), 1.0);
  const auto last = std::make_shared<lc::result>();
  const auto run = [=] {
    try {
      *last = preconditioner == "jacobi" ? solve_with(method, *s, lc::jacobi(s->A))
                                         : solve_with(method, *s, lc::ilu0(s->A));
    } catch (const lc::numeric_error& zero_pivot) {
      throw bench::unsuitable(zero_pivot.what());
    }
    if (!last->converged()) throw bench::unsuitable((std::ostringstream() << *last).str());
  };
  const auto inspect = [=, a = job.matrix] {
    return bench::inspect_solution(a, s->x.local(), s->x.first(), last->iterations);
  };
  return {run, inspect, s->setup_seconds, [s] { std::ranges::fill(s->x.local(), 0.0); }};
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv, {lc::build_info(), {{"solve", solve}}}, bench::world_team());
}
