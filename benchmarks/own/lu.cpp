// Dense LU in place, by `lu` and by OpenBLAS's dgetrf. The parameter is the order n.
#include <optional>
#include <random>

#include <lacuna/dense/lu.hpp>

#include "../harness/serve.hpp"
#include "openblas_team.hpp"

namespace lc = lacuna;

namespace {

struct operands {
  std::size_t n;
  lc::dense_matrix<double> A{n, n};
  lc::dense_matrix<double> copy;
  std::optional<lc::dense_lu<double>> factors;
  std::vector<lc::local_index> pivots = std::vector<lc::local_index>(n);

  explicit operands(const bench::job& job) : n(std::stoul(job.parameter)) {
    std::mt19937_64 bits(1);
    A.generate([&](std::size_t, std::size_t) { return std::uniform_real_distribution(-1.0, 1.0)(bits); });
    bench::give_openblas(job.threads);
  }

  void reset() {
    factors.reset();
    copy = A;
  }

  /// Compares P A v with L U v, for weights v.
  [[nodiscard]] bench::findings check(lc::dense_view<const double> f,
                                      std::span<const lc::local_index> rows) const {
    std::vector<double> left(n);
    std::vector<double> inner(n);
    for (std::size_t j = 0; j < n; ++j) {
      const double weight = std::sin(static_cast<double>(j + 1));
      for (std::size_t i = 0; i < n; ++i) left[i] += A(i, j) * weight;
      for (std::size_t i = 0; i <= j; ++i) inner[i] += f(i, j) * weight;
    }
    for (std::size_t k = 0; k < n; ++k) std::swap(left[k], left[rows[k]]);
    double error = 0;
    for (std::size_t j = 0; j < n; ++j) {
      for (std::size_t i = j + 1; i < n; ++i) left[i] -= f(i, j) * inner[j];
      error += std::abs(left[j] - inner[j]);
    }
    return {error / (static_cast<double>(n * n * n) * 0x1p-52)};
  }
};

template <lc::lu_method Method>
bench::trial by_lacuna(const bench::job& job) {
  const auto s = std::make_shared<operands>(job);
  return {.run = [s] { s->factors.emplace(std::move(s->copy), lc::lu_options{.method = Method}); },
          .inspect = [s] { return s->check(s->factors->factors(), s->factors->pivots()); },
          .reset = [s] { s->reset(); }};
}

bench::trial by_dgetrf(const bench::job& job) {
  const auto s = std::make_shared<operands>(job);
  return {.run = [s] { lc::detail::lapack_factor(s->copy.view(), s->pivots); },
          .inspect = [s] { return s->check(s->copy, s->pivots); },
          .reset = [s] { s->reset(); }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {lc::build_info() + " on " + openblas_get_config(),
                       {{"dataflow", by_lacuna<lc::lu_method::dataflow>},
                        {"lapack", by_lacuna<lc::lu_method::lapack>},
                        {"dgetrf", by_dgetrf}}});
}
