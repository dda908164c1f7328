// C += A B by ScaLAPACK's pdgemm, on the OpenBLAS that lacuna uses. The parameter is the order, the block
// size, the panel width, and whether the grid of ranks is "wide", "tall" or "square".
#include <dlfcn.h>

#include <array>
#include <memory>
#include <sstream>

#include <lacuna/core/buffer.hpp>

#include "../harness/dense.hpp"
#include "../harness/ranks.hpp"

namespace {
int panel_width = 0;
}

extern "C" {
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* row, int* col);
void pdgemm_(const char*, const char*, const int* m, const int* n, const int* k, const double* alpha,
             const double* a, const int*, const int*, const int* a_layout, const double* b, const int*,
             const int*, const int* b_layout, const double* beta, double* c, const int*, const int*,
             const int* c_layout);

// The PBLAS ask this for the width of the panels that they multiply, whatever the block size. Theirs says 32,
// and a program may bring its own.
int pilaenv_(const int* /*context*/, const char* /*precision*/) {
  return panel_width;
}
}

namespace {

/// The indices that a process holds in a block-cyclic distribution.
std::vector<std::size_t> cyclic(int n, int block, int process, int processes) {
  std::vector<std::size_t> own;
  for (int i = 0; i < n; ++i) {
    if (i / block % processes == process) own.push_back(static_cast<std::size_t>(i));
  }
  return own;
}

int grid_rows(const std::string& shape, int ranks) {
  int rows = shape == "tall" ? ranks : 1;
  for (int side = 2; shape == "square" && side * side <= ranks; ++side)
    rows = ranks % side == 0 ? side : rows;
  if (shape == "square" && rows == 1) throw bench::unsuitable("these ranks make no square grid");
  return rows;
}

/// On huge pages and shared by the variants, as lacuna's matrices are.
struct arrays {
  lacuna::buffer<double> a;
  lacuna::buffer<double> b;
  lacuna::buffer<double> c;

  explicit arrays(const bench::job& /*job*/) {}
};

struct operands {
  int n = 0;
  int panel = 0;
  std::array<int, 9> layout{};
  std::vector<std::size_t> rows;
  std::vector<std::size_t> cols;
  std::shared_ptr<arrays> held;

  explicit operands(const bench::job& job) : held(bench::shared<arrays>(job)) {
    int block = 0;
    std::string shape;
    std::istringstream(job.parameter) >> n >> block >> panel >> shape;
    const auto ranks = static_cast<int>(bench::world_team().size);
    int down = grid_rows(shape, ranks);
    int across = ranks / down;
    int context = 0;
    int row = 0;
    int col = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Row", down, across);
    Cblacs_gridinfo(context, &down, &across, &row, &col);
    rows = cyclic(n, block, row, down);
    cols = cyclic(n, block, col, across);
    layout = {1, context, n, n, block, block, 0, 0, std::max(1, static_cast<int>(rows.size()))};
  }

  void reset() const {
    auto& [a, b, c] = *held;
    for (auto* each : {&a, &b, &c}) each->assign(rows.size() * cols.size(), 0);
    for (std::size_t k = 0; k < rows.size() * cols.size(); ++k) {
      a[k] = bench::left_entry(static_cast<std::size_t>(n), rows[k % rows.size()], cols[k / rows.size()]);
      b[k] = bench::right_entry(static_cast<std::size_t>(n), rows[k % rows.size()], cols[k / rows.size()]);
    }
  }
};

bench::trial product(const bench::job& job) {
  const auto s = std::make_shared<operands>(job);
  const auto run = [s] {
    const int first = 1;
    const double one = 1;
    panel_width = s->panel;
    pdgemm_("N", "N", &s->n, &s->n, &s->n, &one, s->held->a.data(), &first, &first, s->layout.data(),
            s->held->b.data(), &first, &first, s->layout.data(), &one, s->held->c.data(), &first, &first,
            s->layout.data());
  };
  const auto inspect = [s, run] {
    s->reset();
    run();
    return bench::findings{
        bench::dense_error(static_cast<std::size_t>(s->n), s->rows, s->cols,
                           [&](std::size_t i, std::size_t j) { return s->held->c[j * s->rows.size() + i]; })};
  };
  return {.run = run, .inspect = inspect, .reset = [s] { s->reset(); }};
}

/// Names the library that ScaLAPACK's calls of dgemm reach.
std::string version() {
  Dl_info found{};
  dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &found);
  auto* const config = dlsym(dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "openblas_get_config");
  return std::string("ScaLAPACK on ") +
         (config == nullptr ? found.dli_fname : reinterpret_cast<char* (*)()>(config)());
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = bench::serve(argc, argv, {version(), {{"pdgemm", product}}}, bench::world_team());
  MPI_Finalize();
  return status;
}
