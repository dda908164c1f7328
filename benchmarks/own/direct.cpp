// SuperLU against CG with multigrid, for b = ones. With the parameter "again", the set-up is not timed.
#include <lacuna/adapters/superlu.hpp>
#include <lacuna/krylov/cg.hpp>
#include <lacuna/precond/amg.hpp>

#include "../harness/solve.hpp"
#include "operands.hpp"

namespace {

using matrix = lc::matrix<lc::automatic>;
using vector = std::vector<double>;

template <class Prepare, class Solve>
bench::trial contest(bench::job job, Prepare prepare, Solve solve) {
  struct state {
    matrix A;
    vector b = A.make_vector(1);
    vector x = A.make_vector();
    std::optional<std::invoke_result_t<Prepare, matrix>> M = {};
  };
  const auto s = std::make_shared<state>(matrix(bench::rows_of(job.matrix), {.threads = job.threads}));
  const bool again = std::exchange(job.parameter, "") == "again";
  return {[=] {
            if (!again || !s->M) s->M.emplace(prepare(s->A));
            solve(s->A, s->b, s->x, *s->M);
          },
          [=] { return bench::solve_request(job).inspect(job.matrix, s->x, 0, 0); }};
}

bench::trial direct(const bench::job& job) {
  return contest(
      job, [](const matrix& A) { return lc::superlu(A); },
      [](const matrix&, const vector& b, vector& x, const auto& lu) { lu.solve(b, x); });
}

bench::trial iterative(const bench::job& job) {
  return contest(
      job, [](const matrix& A) { return lc::amg<float>(A); },
      [](const matrix& A, const vector& b, vector& x, const auto& M) {
        if (!lc::cg(A, b, x, M, {.zero_guess = true}).converged())
          throw bench::unsuitable("it did not converge");
      });
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv, {lc::build_info(), {{"superlu", direct}, {"cg", iterative}}});
}
