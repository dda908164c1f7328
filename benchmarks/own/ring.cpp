// C += A B round the ring, and the same BLAS products with no messages. The parameter is the order n.
#include <cblas.h>

#include <lacuna/mpi.hpp>

#include "../harness/ranks.hpp"

namespace lc = lacuna;

namespace {

struct operands {
  std::size_t n;
  lc::mpi::communicator world{MPI_COMM_WORLD};
  lc::column_blocks<double> A{world, n, n};
  lc::column_blocks<double> B{world, n, n};
  lc::column_blocks<double> C{world, n, n};

  explicit operands(const bench::job& job) : n(std::stoul(job.parameter)) {
    A.generate([&](std::size_t i, std::size_t j) { return entry(i, j, 100); });
    B.generate([&](std::size_t i, std::size_t j) { return entry(i, j, 87); });
  }

  /// Small integers, so that every sum is exact.
  [[nodiscard]] double entry(std::size_t i, std::size_t j, std::size_t modulus) const {
    return static_cast<double>((j * n + i) % modulus);
  }

  /// Compares C v with A (B v) on this rank's columns, for weights v.
  [[nodiscard]] bool is_right() const {
    const auto mine = C.local();
    std::vector<double> left(n);
    std::vector<double> inner(n);
    for (std::size_t j = 0; j < mine.cols(); ++j) {
      const auto weight = static_cast<double>(1 + j % 251);
      for (std::size_t i = 0; i < n; ++i) {
        left[i] += mine(i, j) * weight;
        inner[i] += entry(i, C.first() + j, 87) * weight;
      }
    }
    std::vector<double> right(n);
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t i = 0; i < n; ++i) right[i] += entry(i, k, 100) * inner[k];
    }
    return left == right;
  }
};

bench::trial trial_of(const std::shared_ptr<operands>& s, std::function<void()> run) {
  return {.run = std::move(run),
          .inspect = [s] { return bench::findings{s->is_right() ? 0 : HUGE_VAL}; },
          .reset = [s] { std::ranges::fill(s->C.local().footprint(), 0.0); }};
}

template <class Comm>
bench::trial ring(const bench::job& job) {
  const auto s = std::make_shared<operands>(job);
  return trial_of(s, [s] { lc::ring_multiply<Comm>(s->A, s->B, s->C); });
}

/// Each rank has all of A from the start.
bench::trial local_products(const bench::job& job) {
  const auto s = std::make_shared<operands>(job);
  std::vector<double> whole(s->n * s->n);
  for (std::size_t k = 0; k < whole.size(); ++k) whole[k] = s->entry(k, 0, 100);
  return trial_of(s, [s, whole = std::move(whole)] {
    const auto n = static_cast<int>(s->n);
    const auto C = s->C.local();
    for (std::size_t owner = 0; owner < s->world.size(); ++owner) {
      const lc::index_range inner = s->A.columns().owned_by(owner);
      cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, static_cast<int>(C.cols()),
                  static_cast<int>(inner.size()), 1, whole.data() + inner.first * s->n, n,
                  s->B.local().data() + inner.first, n, 1, C.data(), n);
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(
      argc, argv,
      {lc::build_info() + "; " + openblas_get_config(),
       {{"overlap", ring<lc::comm::overlap>}, {"ring", ring<lc::comm::ring>}, {"blas", local_products}}},
      bench::world_team());
}
