// y = A x by `multiply`, and as a fork-join in a dataflow graph.
#include <lacuna/dataflow/kernels.hpp>
#include <lacuna/sparse/automatic.hpp>

#include "operands.hpp"

namespace {

template <lc::storage_format Format>
struct operands {
  lc::matrix<Format> A;
  std::vector<double> x;
  std::vector<double> y;

  explicit operands(const bench::job& job)
      : A(bench::rows_of(job.matrix), {.threads = job.threads}),
        x(bench::operand(A.cols())),
        y(bench::unwritten(A.rows())) {}
};

/// The parameter is "plain", "graph", or "waiting" for a graph in which the product waits for an empty node.
template <lc::storage_format Format>
bench::trial product(const bench::job& job) {
  const auto s = bench::shared<operands<Format>>(job);
  const auto g = std::make_shared<lc::dataflow::graph>(job.threads);
  const auto node = lc::dataflow::add_multiply(*g, "y = A x", s->A, s->x, s->y);
  if (job.parameter == "waiting") node.after(g->add("start", [] {}));
  const auto run = [s, g, plain = job.parameter == "plain"] {
    plain ? lc::multiply(s->A, s->x, s->y) : g->run();
  };
  const auto inspect = [s, run, a = job.matrix] {
    s->y = bench::unwritten(a.rows);
    run();
    return bench::findings{bench::product_error(a, s->y), s->A.bytes(), s->A.describe()};
  };
  return {run, inspect};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {lc::build_info(), {{"csr", product<lc::csr>}, {"automatic", product<lc::automatic>}}});
}
