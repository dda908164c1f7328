// `solve` without options, from a matrix to the solution for b = ones: on threads, or with ON_RANKS on ranks.
#include "../harness/peak_memory.hpp"
#include "../harness/solve.hpp"
#include "distributed.hpp"
#include "operands.hpp"

namespace {

struct threaded_system {
  lc::matrix<lc::automatic> A;
  std::vector<double> x = A.make_vector();
  std::vector<double> y = A.make_vector();

  explicit threaded_system(const bench::job& job) : A(bench::rows_of(job.matrix), {.threads = job.threads}) {}
};

bench::trial unaided(const bench::job& job) {
#ifdef ON_RANKS
  const auto s = std::make_shared<bench::linear_system>(job.matrix);
  const auto whole = [s] { return bench::gathered(s->x.local(), s->x.first(), s->x.size()); };
#else
  const auto s = std::make_shared<threaded_system>(job);
  const auto whole = [s] { return s->x; };
#endif
  lc::fill(s->y, 1.0);
  const auto last = std::make_shared<lc::result>();
  const auto run = [s, last] {
    *last = lc::solve(s->A, s->y, s->x);
    if (!last->converged()) throw std::runtime_error(last->report);
  };
  const auto reset = [s] { lc::fill(s->x, 0.0); };
  const auto inspect = [=] {
    reset();
    const std::size_t peak = bench::peak_growth(run);
    bench::findings found = bench::solve_request(job).inspect(job.matrix, whole(), last->iterations, 0);
    found.bytes = s->A.bytes() + peak;
    found.description = last->method + ", " + last->precond;
    found.more["setup_share"] = last->setup_seconds / (last->setup_seconds + last->solve_seconds);
    return found;
  };
  return {.run = run, .inspect = inspect, .reset = reset};
}

}  // namespace

int main(int argc, char** argv) {
#ifdef ON_RANKS
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv, {lc::build_info(), {{"solve", unaided}}}, bench::world_team());
#else
  return bench::serve(argc, argv, {lc::build_info(), {{"solve", unaided}}});
#endif
}
