// C += A B round the ring, and the same BLAS products with no messages. The parameter is the order n.
#include <cblas.h>

#include <lacuna/mpi/comm_ring.hpp>
#include <lacuna/mpi/comm_shared.hpp>
#include <lacuna/mpi/comm_window.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/mpi/ring_multiply.hpp>

#include "../harness/dense.hpp"
#include "../harness/ranks.hpp"

namespace lc = lacuna;

namespace {

template <class Precision>
struct operands {
  using T = lc::compute_t<Precision>;

  std::size_t n;
  lc::mpi::communicator world{MPI_COMM_WORLD};
  lc::column_blocks<Precision> A{world, n, n};
  lc::column_blocks<T> B{world, n, n};
  lc::column_blocks<T> C{world, n, n};

  explicit operands(const bench::job& job) : n(std::stoul(job.parameter)) {
    A.generate([&](std::size_t i, std::size_t j) { return static_cast<T>(bench::left_entry(n, i, j)); });
    B.generate([&](std::size_t i, std::size_t j) { return static_cast<T>(bench::right_entry(n, i, j)); });
  }
};

template <class Precision>
bench::trial trial_of(const std::shared_ptr<operands<Precision>>& s, const std::function<void()>& run) {
  const auto reset = [s] { std::ranges::fill(s->C.local().footprint(), 0.0F); };
  const auto inspect = [s, run, reset] {
    reset();
    run();
    return bench::findings{bench::dense_error(s->n, bench::consecutive(0, s->n),
                                              bench::consecutive(s->C.first(), s->C.columns().size()),
                                              s->C.local())};
  };
  return {.run = run, .inspect = inspect, .reset = reset};
}

template <class Comm, class Precision = double>
bench::trial ring(const bench::job& job) {
  const auto s = bench::shared<operands<Precision>>(job);
  return trial_of(s, [s] { lc::ring_multiply<Comm>(s->A, s->B, s->C); });
}

/// Each rank has all of A from the start.
template <class T, auto Gemm>
bench::trial local_products(const bench::job& job) {
  const auto s = bench::shared<operands<T>>(job);
  lc::dense_matrix<T> whole(s->n, s->n);
  whole.generate([&](std::size_t i, std::size_t j) { return static_cast<T>(bench::left_entry(s->n, i, j)); });
  return trial_of(s, [s, whole = std::move(whole)] {
    const auto n = static_cast<int>(s->n);
    const auto C = s->C.local();
    for (std::size_t owner = 0; owner < s->world.size(); ++owner) {
      const lc::index_range inner = s->A.columns().owned_by(owner);
      Gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, static_cast<int>(C.cols()),
           static_cast<int>(inner.size()), 1, whole.view().data() + inner.first * s->n, n,
           s->B.local().data() + inner.first, n, 1, C.data(), n);
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv,
                      {lc::build_info() + " on " + openblas_get_config(),
                       {{"overlap", ring<lc::comm::overlap>},
                        {"ring", ring<lc::comm::ring>},
                        {"window_get", ring<lc::comm::window_get>},
                        {"window_put", ring<lc::comm::window_put>},
                        {"shared", ring<lc::comm::shared>},
                        {"float", ring<lc::comm::overlap, float>},
                        {"mixed", ring<lc::comm::overlap, lc::mixed<float, double>>},
                        {"blas", local_products<double, cblas_dgemm>},
                        {"blas-float", local_products<float, cblas_sgemm>}}},
                      bench::world_team());
}
