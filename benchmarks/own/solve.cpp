// Solves across ranks.
#include "../harness/solve.hpp"

#include "distributed.hpp"

namespace {

template <class Make>
bench::trial solve_with(const bench::job& job, Make make) {
  struct state {
    bench::solve_request wanted;
    bench::linear_system s;
    std::optional<decltype(make(s.A))> M = {};
    lc::workspace memory = {};
    lc::result last = {};
  };
  const std::shared_ptr<state> kept(new state{bench::solve_request(job), bench::linear_system(job.matrix)});
  std::ranges::fill(kept->s.y.local(), 1.0);
  const auto run = [kept, make] {
    auto& [wanted, s, M, memory, last] = *kept;
    const bool to_the_end = wanted.iterations == 0;
    try {
      if (to_the_end || !M) M.emplace(make(s.A));
    } catch (const lc::numeric_error& zero_pivot) {
      throw bench::unsuitable(zero_pivot.what());
    }
    const lc::solve_options options{.rtol = wanted.tolerance(),
                                    .max_iterations = wanted.most_iterations(),
                                    .restart = bench::gmres_restart,
                                    .zero_guess = true,
                                    .workspace = to_the_end ? nullptr : &memory};
    last = wanted.method == "cg"         ? lc::cg(s.A, s.y, s.x, *M, options)
           : wanted.method == "bicgstab" ? lc::bicgstab(s.A, s.y, s.x, *M, options)
                                         : lc::gmres(s.A, s.y, s.x, *M, options);
    if (last.status != (to_the_end ? lc::status::converged : lc::status::iteration_limit))
      throw bench::unsuitable((std::ostringstream() << last).str());
    if (to_the_end) M.reset();
  };
  const auto inspect = [kept, a = job.matrix] {
    return kept->wanted.inspect(a, bench::gathered(kept->s.x.local(), kept->s.x.first(), a.cols),
                                kept->last.iterations, kept->last.relative_residual);
  };
  return {run, inspect, kept->s.setup_seconds};
}

template <class Storage>
bench::trial solve(const bench::job& job) {
  const bench::solve_request wanted(job);
  // The peers' incomplete Cholesky shifts its diagonal too, if it must.
  if (wanted.preconditioner == "ic0")
    return solve_with(job, [](const auto& A) { return lc::ic0<Storage>(A, {.shift = 1e-3}); });
  if (wanted.preconditioner == "ilu0") {
    const std::size_t block = wanted.format.ends_with("blocks") ? job.matrix.block : 0;
    return solve_with(job, [block](const auto& A) { return lc::ilu0<Storage>(A, {.block_size = block}); });
  }
  return solve_with(job, [](const auto& A) { return lc::jacobi<Storage>(A); });
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv, {lc::build_info(), {{"solve", solve<double>}, {"float", solve<float>}}},
                      bench::world_team());
}
