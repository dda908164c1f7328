// MKL's inspector-executor sparse BLAS, on threads.
#include <mkl_service.h>
#include <mkl_spblas.h>

#include <algorithm>

#include "../harness/serve.hpp"

namespace {

void check(sparse_status_t status) {
  if (status == SPARSE_STATUS_NOT_SUPPORTED) throw bench::unsuitable("MKL does not support it");
  if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error("MKL's status is " + std::to_string(status));
}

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
  constexpr auto as_is = SPARSE_OPERATION_NON_TRANSPOSE;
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

}  // namespace

int main(int argc, char** argv) {
  MKLVersion found;
  mkl_get_version(&found);
  const std::string version = "MKL " + std::to_string(found.MajorVersion) + '.' +
                              std::to_string(found.UpdateVersion) + " (kernels for " + found.Processor + ')';
  return bench::serve(argc, argv, {version, {{"product", product}}});
}
