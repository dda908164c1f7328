// ILU(0) on threads: applying it, analysis plus factorisation, and `update`.
#include "../harness/ilu.hpp"

#include <optional>

#include <lacuna/krylov/bicgstab.hpp>
#include <lacuna/precond/ilu0.hpp>
#include <lacuna/sparse/automatic.hpp>

#include "operands.hpp"

namespace {

/// Of BiCGStab on b = ones, which must not depend on the number of threads that apply M.
template <class Matrix, class Preconditioner>
double iterations_with(const Matrix& A, const Preconditioner& M) {
  std::vector<double> x(A.rows());
  const lc::result r = lc::bicgstab(Matrix(A, {.threads = 1}), A.make_vector(1), x, M, {.rtol = 1e-8});
  return r.converged() ? static_cast<double>(r.iterations) : 0;
}

/// The parameter is a stage, and then "count" to count a solver's iterations too.
template <lc::storage_format Format, class Storage>
bench::trial ilu(const bench::job& job) {
  using matrix = lc::matrix<Format, double>;
  struct state {
    matrix A;
    std::vector<double> r;
    std::vector<double> z;
    std::optional<decltype(lc::ilu0<Storage>(A))> M = {};
  };
  const bench::workload& a = job.matrix;
  bench::plain_factors(a);
  const auto s = std::make_shared<state>(state{matrix(bench::rows_of(a), {.threads = job.threads}),
                                               bench::operand(a.rows), bench::unwritten(a.rows)});
  const auto describe = [s, count = job.parameter.ends_with("count")] {
    bench::findings found{0, s->M->bytes(), s->M->upper_factor().describe()};
    if (count) found.more["iterations"] = iterations_with(s->A, *s->M);
    return found;
  };
  return bench::ilu_trial(job, {.discard = [s] { s->M.reset(); },
                                .factor = [s] { s->M = lc::ilu0<Storage>(s->A); },
                                .update = [s] { s->M->update(s->A); },
                                .apply = [s] { s->M->apply(s->r, s->z); },
                                .result = [s] { return s->z; },
                                .describe = describe,
                                .rounding = bench::rounding_of<Storage>.relative});
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {lc::build_info(),
                       {{"double", ilu<lc::csr, double>},
                        {"float", ilu<lc::csr, float>},
                        {"automatic", ilu<lc::automatic, double>}}});
}
