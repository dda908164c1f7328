// MKL's inspector-executor sparse BLAS and its ILU(0), on threads.
#include "mkl.hpp"

#include <mkl_rci.h>

#include <algorithm>
#include <array>

#include "../harness/ilu.hpp"

namespace {

struct state {
  std::vector<MKL_INT> offsets = {0};
  std::vector<MKL_INT> columns;
  std::vector<double> values;
  std::vector<double> x;
  std::vector<double> y;
  std::shared_ptr<sparse_matrix> A;
  matrix_descr kind{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_UPPER, SPARSE_DIAG_NON_UNIT};

  /// Rows of `block` x `block` blocks, which for 1 are plain compressed rows.
  state(const bench::workload& a, std::size_t block, bool upper_half)
      : x(bench::operand(a.cols)), y(bench::unwritten(a.rows)) {
    if (upper_half) kind.type = SPARSE_MATRIX_TYPE_SYMMETRIC;
    columns.reserve(a.entries);
    values.reserve(a.entries);
    std::vector<std::size_t> used;
    std::vector<std::size_t> place(a.cols / block);
    for (std::size_t first = 0; first < a.rows; first += block) {
      const std::size_t leftmost = upper_half ? first : 0;
      used.clear();
      a.for_each_entry(first, first + block, [&](std::size_t, std::size_t j, double) {
        if (j >= leftmost) used.push_back(j / block);
      });
      if (block > 1) std::ranges::sort(used);
      for (const std::size_t column : std::span(used.begin(), std::unique(used.begin(), used.end()))) {
        place[column] = columns.size() * block * block;
        columns.push_back(static_cast<MKL_INT>(column));
      }
      offsets.push_back(static_cast<MKL_INT>(columns.size()));
      values.resize(columns.size() * block * block);
      a.for_each_entry(first, first + block, [&](std::size_t i, std::size_t j, double value) {
        if (j >= leftmost) values[place[j / block] + (i - first) * block + j % block] = value;
      });
    }
  }
};

/// The parameter has any of the words "symmetric", "blocks" and "optimized".
bench::trial product(const bench::job& job) {
  const auto wants = [&](const char* word) { return job.parameter.find(word) != std::string::npos; };
  const bench::workload& a = job.matrix;
  const std::size_t block = wants("blocks") ? a.block : 1;
  const auto s = std::make_shared<state>(a, block, wants("symmetric"));
  const auto rows = static_cast<MKL_INT>(a.rows / block);
  const auto cols = static_cast<MKL_INT>(a.cols / block);
  MKL_INT* const offsets = s->offsets.data();
  const double setup_seconds = bench::seconds_of([&] {
    sparse_matrix_t made = nullptr;
    check(block == 1 ? mkl_sparse_d_create_csr(&made, SPARSE_INDEX_BASE_ZERO, rows, cols, offsets,
                                               offsets + 1, s->columns.data(), s->values.data())
                     : mkl_sparse_d_create_bsr(&made, SPARSE_INDEX_BASE_ZERO, SPARSE_LAYOUT_ROW_MAJOR, rows,
                                               cols, static_cast<MKL_INT>(block), offsets, offsets + 1,
                                               s->columns.data(), s->values.data()));
    s->A.reset(made, mkl_sparse_destroy);
    if (wants("optimized")) {
      check(mkl_sparse_set_mv_hint(made, as_is, s->kind, 1'000'000));
      check(mkl_sparse_set_memory_hint(made, SPARSE_MEMORY_AGGRESSIVE));
      check(mkl_sparse_optimize(made));
    }
  });
  return {[s] { check(mkl_sparse_d_mv(as_is, 1, s->A.get(), s->kind, s->x.data(), 0, s->y.data())); },
          [s, a] { return bench::findings{bench::product_error(a, s->y)}; }, setup_seconds};
}

/// dcsrilu0, which counts from 1, and a handle for each triangle of its result.
struct ilu_state : state {
  static constexpr std::array<matrix_descr, 2> triangles{
      {{SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_LOWER, SPARSE_DIAG_UNIT},
       {SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_UPPER, SPARSE_DIAG_NON_UNIT}}};

  MKL_INT rows;
  bool optimized;
  std::vector<double> lu;
  std::vector<double> between;
  std::array<std::shared_ptr<sparse_matrix>, 2> handles;

  ilu_state(const bench::workload& a, bool optimize)
      : state(a, 1, false),
        rows(static_cast<MKL_INT>(a.rows)),
        optimized(optimize),
        lu(a.entries),
        between(a.rows) {
    std::ranges::fill(y, 0.0);  // on threads, MKL's optimized solve lets a NaN in its output through
    for (MKL_INT& offset : offsets) ++offset;
    for (MKL_INT& column : columns) ++column;
  }

  void factor() {
    std::array<MKL_INT, 128> flags{};
    std::array<double, 128> thresholds{};
    MKL_INT status = 0;
    dcsrilu0(&rows, values.data(), offsets.data(), columns.data(), lu.data(), flags.data(), thresholds.data(),
             &status);
    if (status != 0) throw bench::unsuitable("dcsrilu0's status is " + std::to_string(status));
    for (std::size_t k = 0; k < 2; ++k) {
      sparse_matrix_t made = nullptr;
      check(mkl_sparse_d_create_csr(&made, SPARSE_INDEX_BASE_ONE, rows, rows, offsets.data(),
                                    offsets.data() + 1, columns.data(), lu.data()));
      handles[k].reset(made, mkl_sparse_destroy);
      if (!optimized) continue;
      check(mkl_sparse_set_sv_hint(made, as_is, triangles[k], 1'000'000));
      check(mkl_sparse_set_memory_hint(made, SPARSE_MEMORY_AGGRESSIVE));
      check(mkl_sparse_optimize(made));
    }
  }

  void apply() {
    check(mkl_sparse_d_trsv(as_is, 1, handles[0].get(), triangles[0], x.data(), between.data()));
    check(mkl_sparse_d_trsv(as_is, 1, handles[1].get(), triangles[1], between.data(), y.data()));
  }
};

/// The parameter is a stage, and then "optimized" or nothing.
bench::trial ilu(const bench::job& job) {
  bench::plain_factors(job.matrix);
  const auto s = std::make_shared<ilu_state>(job.matrix, job.parameter.ends_with("optimized"));
  return bench::ilu_trial(job, {.discard = [s] { s->handles = {}; },
                                .factor = [s] { s->factor(); },
                                .update = [s] { s->factor(); },
                                .apply = [s] { s->apply(); },
                                .result = [s] { return s->y; }});
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv, {mkl_version(), {{"product", product}, {"ilu", ilu}}});
}
