// y = A x for a dense A. The parameter is the order n, and "rows" or "columns" for what lies together.
#include <lacuna/dense/dense_matrix.hpp>
#include <lacuna/dense/dense_nodes.hpp>

#include "../harness/dense.hpp"
#include "../harness/serve.hpp"
#include "openblas_team.hpp"

namespace lc = lacuna;

namespace {

/// x is a column of B, so y is one of A B.
template <class Precision>
struct operands {
  std::size_t n;
  lc::dense_matrix<Precision> A;
  std::vector<double> x = A.make_vector();
  std::vector<double> y = A.make_vector(NAN);

  explicit operands(const bench::job& job)
      : n(std::stoul(job.parameter)),
        A(n, n,
          {.layout = job.parameter.ends_with("rows") ? lc::order::row_major : lc::order::column_major}) {
    A.generate([&](std::size_t i, std::size_t j) { return bench::left_entry(n, i, j); });
    for (std::size_t k = 0; k < n; ++k) x[k] = bench::right_entry(n, k, 0);
  }
};

template <class Precision>
bench::trial trial_of(const std::shared_ptr<operands<Precision>>& s, std::function<void()> run) {
  return {std::move(run), [s] {
            const double error =
                bench::dense_error(s->n, bench::consecutive(0, s->n), {0}, lc::column_major(s->y, s->n, 1));
            return bench::findings{error, s->A.bytes() + 3 * s->n * sizeof(double)};
          }};
}

template <class Precision>
bench::trial plain(const bench::job& job) {
  const auto s = std::make_shared<operands<Precision>>(job);
  return trial_of(s, [s] { lc::multiply(s->A, s->x, s->y); });
}

bench::trial as_graph(const bench::job& job) {
  const auto s = std::make_shared<operands<double>>(job);
  const auto g = std::make_shared<lc::dataflow::graph>();
  lc::dataflow::add_multiply(*g, "y = A x", s->A, s->x, s->y);
  return trial_of(s, [g] { g->run(); });
}

bench::trial by_dgemv(const bench::job& job) {
  const auto s = std::make_shared<operands<double>>(job);
  bench::give_openblas(job.threads);
  return trial_of(s, [s, n = static_cast<int>(s->n)] {
    cblas_dgemv(lc::detail::blas_order(s->A.layout()), CblasNoTrans, n, n, 1, s->A.view().data(), n,
                s->x.data(), 1, 0, s->y.data(), 1);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {lc::build_info() + " on " + openblas_get_config(),
                       {{"double", plain<double>},
                        {"f32", plain<lc::mixed<float, double>>},
                        {"f16", plain<lc::mixed<lc::half, double>>},
                        {"graph", as_graph},
                        {"dgemv", by_dgemv}}});
}
