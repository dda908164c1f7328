// Eight vectors at once, and one after another.
#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/multiply_many.hpp>

#include "operands.hpp"

namespace {

constexpr std::size_t count = 8;

/// The parameter is "rows" or "columns" for that layout, or "singly" for a product with each column.
template <lc::storage_format Format>
bench::trial many(const bench::job& job) {
  struct state {
    lc::matrix<Format> A;
    std::vector<double> x;
    std::vector<double> y;
  };
  const bench::workload& a = job.matrix;
  const auto s =
      std::make_shared<state>(state{lc::matrix<Format>(bench::rows_of(a), {.threads = job.threads}),
                                    bench::unwritten(a.cols * count), bench::unwritten(a.rows * count)});
  const bool by_rows = job.parameter == "rows";
  const auto X = by_rows ? lc::row_major(s->x, a.cols, count) : lc::column_major(s->x, a.cols, count);
  const auto Y = by_rows ? lc::row_major(s->y, a.rows, count) : lc::column_major(s->y, a.rows, count);
  for (std::size_t k = 0; k < count; ++k) {
    const std::vector<double> x = bench::operand(a.cols, 0, k);
    for (std::size_t j = 0; j < a.cols; ++j) X(j, k) = x[j];
  }
  const auto run = [=, singly = job.parameter == "singly"] {
    if (!singly) return lc::multiply(s->A, X, Y);
    for (std::size_t k = 0; k < count; ++k) {
      lc::multiply(s->A, std::span(&X(0, k), a.cols), std::span(&Y(0, k), a.rows));
    }
  };
  const auto inspect = [=] {
    bench::findings found{0, s->A.bytes(), s->A.describe()};
    std::vector<double> y(a.rows);
    for (std::size_t k = 0; k < count; ++k) {
      for (std::size_t i = 0; i < a.rows; ++i) y[i] = Y(i, k);
      found.error = std::max(found.error, bench::product_error(a, y, 0, {}, k));
    }
    return found;
  };
  return {run, inspect};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {lc::build_info(), {{"csr", many<lc::csr>}, {"automatic", many<lc::automatic>}}});
}
