// The ring product and the farm product of two n x n matrices, under SimGrid.
//
//   products rehearse N            checks each way, and times the BLAS on the shapes that they multiply
//   products model N RING FARM     takes those times, at RING and FARM operations a second, without
//   arithmetic products time N                runs the ring as it is, for a simulator that times real
//   computation
#include <cblas.h>
#include <f77blas.h>

#include <chrono>
#include <cstdio>
#include <string>

#include <lacuna/mpi/comm_ring.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/mpi/farm_multiply.hpp>
#include <lacuna/mpi/ring_multiply.hpp>

#include "../harness/dense.hpp"
#include "pacing.hpp"

namespace lc = lacuna;

namespace {

struct shape {
  int rows = 0;
  int cols = 0;
  int inner = 0;

  [[nodiscard]] double operations() const { return 2.0 * rows * cols * inner; }
};

double pace = 0;  // operations a second; 0 for real arithmetic
shape largest;    // of this rank's products so far

void real_product(shape s, double alpha, const double* a, int a_stride, const double* b, int b_stride,
                  double beta, double* c, int c_stride) {
  char plain = 'N';
  dgemm_(&plain, &plain, &s.rows, &s.cols, &s.inner, &alpha, const_cast<double*>(a), &a_stride,
         const_cast<double*>(b), &b_stride, &beta, c, &c_stride);
}

}  // namespace

// Stands in for OpenBLAS's, for the column-major operands of this program.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void cblas_dgemm(CBLAS_ORDER, CBLAS_TRANSPOSE, CBLAS_TRANSPOSE, int rows, int cols, int inner, double alpha,
                 const double* a, int a_stride, const double* b, int b_stride, double beta, double* c,
                 int c_stride) {
  const shape s{rows, cols, inner};
  if (s.operations() > largest.operations()) largest = s;
  if (pace != 0) return cluster::spend(s.operations() / pace);
  real_product(s, alpha, a, a_stride, b, b_stride, beta, c, c_stride);
}

namespace {

class study {
 public:
  explicit study(std::size_t n) : n_(n) {
    const auto left = [n](std::size_t i, std::size_t j) { return bench::left_entry(n, i, j); };
    const auto right = [n](std::size_t i, std::size_t j) { return bench::right_entry(n, i, j); };
    A_.generate(left);
    B_.generate(right);
    whole_a_.generate(left);
    whole_b_.generate(right);
  }

  void rehearse() {
    ring<lc::comm::overlap>();
    double error = ring_error();
    const shape in_ring = std::exchange(largest, {});
    std::ranges::fill(C_.local().footprint(), 0);
    ring<lc::comm::ring>();
    error += ring_error();
    largest = {};
    farm(lc::collect::all);
    const auto all = bench::consecutive(0, whole_c_.rows());
    error += bench::dense_error(n_, all, all, whole_c_.view());
    world_.sum(std::span(&error, 1));
    const shape in_farm = std::ranges::max(world_.all_gather<shape>({&largest, 1}), {}, &shape::operations);
    if (world_.rank() != 0) return;

    // In turns, so that a slow spell of the machine meets all three.
    const auto n = static_cast<int>(n_);
    const std::array shapes{shape{n, n, n}, in_ring, in_farm};
    std::array<double, 3> best{};
    for (int round = 0; round < 7; ++round) {
      for (std::size_t k = 0; k < shapes.size(); ++k) best[k] = std::max(best[k], rate_of(shapes[k]));
    }
    std::printf("{\"wrong\": %d, \"alone\": %g, \"ring\": %g, \"farm\": %g}\n", error == 0 ? 0 : 1, best[0],
                best[1], best[2]);
  }

  void model(double ring_pace, double farm_pace) {
    pace = ring_pace;
    report("overlap", [&] { ring<lc::comm::overlap>(); });
    report("ring", [&] { ring<lc::comm::ring>(); });
    pace = farm_pace;
    const lc::dense_matrix<double> held(n_, n_);
    report("held", [&] {
      lc::farm_multiply(workers_, whole_a_, lc::on_every_rank(held), whole_c_, lc::collect::none);
    });
    report("none", [&] { farm(lc::collect::none); });
    report("quarter", [&] { farm({0, n_ / 4}); });
    report("all", [&] { farm(lc::collect::all); });
  }

  void time() {
    for (int round = 0; round < 5; ++round) report("overlap", [&] { ring<lc::comm::overlap>(); });
  }

 private:
  template <class Comm>
  void ring() {
    lc::ring_multiply<Comm>(1, A_, B_, 0, C_);
  }
  void farm(lc::index_range collected) {
    lc::farm_multiply(workers_, whole_a_, whole_b_, whole_c_, collected);
  }

  [[nodiscard]] double ring_error() const {
    return bench::dense_error(n_, bench::consecutive(0, n_),
                              bench::consecutive(C_.first(), C_.columns().size()), C_.local());
  }

  double rate_of(shape s) {
    const auto start = std::chrono::steady_clock::now();
    real_product(s, 1, whole_a_.view().data(), s.rows, whole_b_.view().data(), static_cast<int>(n_), 1,
                 whole_c_.view().data(), s.rows);
    return s.operations() / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void report(const char* way, lc::function_ref<void()> product) const {
    world_.barrier();
    const double start = MPI_Wtime();
    product();
    double seconds = MPI_Wtime() - start;
    world_.max(std::span(&seconds, 1));
    if (world_.rank() == 0) std::printf("{\"way\": \"%s\", \"seconds\": %g}\n", way, seconds);
  }

  std::size_t n_;
  lc::mpi::communicator world_{MPI_COMM_WORLD};
  lc::mpi::farm workers_{world_};
  lc::column_blocks<double> A_{world_, n_, n_};
  lc::column_blocks<double> B_{world_, n_, n_};
  lc::column_blocks<double> C_{world_, n_, n_};
  std::size_t held_ = workers_.is_root() ? n_ : 0;
  lc::dense_matrix<double> whole_a_{held_, held_};
  lc::dense_matrix<double> whole_b_{held_, held_};
  lc::dense_matrix<double> whole_c_{held_, held_};
};

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  const std::string mode = argc > 2 ? argv[1] : "";
  if (argc != (mode == "model" ? 5 : 3)) {
    std::fputs("This program is started by benchmarks/cluster/run.\n", stderr);
    return 2;
  }
  const lc::detail::blas_threads alone(1);
  study products(std::stoul(argv[2]));
  if (mode == "rehearse") products.rehearse();
  if (mode == "model") products.model(std::stod(argv[3]), std::stod(argv[4]));
  if (mode == "time") products.time();
  return 0;
}
