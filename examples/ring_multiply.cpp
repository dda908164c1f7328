// C += A B round a ring of ranks, for n = 4 to 2048: its time, and its speed-up over one rank.
// Usage: mpiexec -n 4 ring_multiply [POLICY [LARGEST_N]]
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/mpi/ring_multiply.hpp>

namespace lc = lacuna;

namespace {

struct outcome {
  double seconds;
  std::vector<double> product;  // on the group's first rank
};

/// The best of a few products, with one thread on each rank.
outcome multiply_on(const lc::mpi::communicator& group, std::size_t n, const std::string& policy) {
  const auto columns = lc::partition::even(group, n).with_threads(1);
  lc::column_blocks<double> A(n, columns);
  lc::column_blocks<double> B(n, columns);
  lc::column_blocks<double> C(n, columns);
  // Small integers, so that every sum is exact.
  const auto place_modulo = [n](std::size_t modulus) {
    return [=](std::size_t i, std::size_t j) { return static_cast<double>((j * n + i) % modulus); };
  };
  A.generate(place_modulo(100));
  B.generate(place_modulo(87));

  double best = HUGE_VAL;
  for (int run = 0; run < (n <= 256 ? 20 : 3); ++run) {
    C.generate(place_modulo(113));
    const double start = MPI_Wtime();
    lc::comm::named::with_rotation(policy, [&]<class Policy>(Policy) { lc::ring_multiply<Policy>(A, B, C); });
    double seconds = MPI_Wtime() - start;
    group.max(std::span(&seconds, 1));
    best = std::min(best, seconds);
  }
  return {best, C.gather()};
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  const lc::mpi::communicator world(MPI_COMM_WORLD);
  const lc::mpi::communicator self(MPI_COMM_SELF);
  const bool speaks = world.rank() == 0;
  try {
    const std::string policy = argc > 1 ? argv[1] : "overlap";
    const std::size_t largest = argc > 2 ? std::strtoul(argv[2], nullptr, 10) : 2048;
    if (argc > 3 || policy.starts_with('-') || largest < 4 || largest > 100'000)
      throw lc::argument_error("usage: ring_multiply [POLICY [LARGEST_N]], with n from 4 to 100000");
    for (std::size_t n = 4; n <= largest; n *= 2) {
      const outcome all = multiply_on(world, n, policy);
      world.agree([&] {
        if (!speaks) return;
        const outcome one = multiply_on(self, n, "overlap");
        if (one.product != all.product) throw lc::numeric_error("the ring and one rank disagree");
        if (n == 4)
          std::printf("%6s %12s %12s %9s %9s\n", "n", "one_rank_s", "ring_s", "speed-up", "GFLOP/s");
        std::printf("%6zu %12.3e %12.3e %9.2f %9.2f\n", n, one.seconds, all.seconds,
                    one.seconds / all.seconds, 2e-9 * static_cast<double>(n * n * n) / all.seconds);
      });
    }
    return 0;
  } catch (const lc::error& e) {
    if (speaks) std::cerr << "ring_multiply: " << e.what() << '\n';
    return 2;
  }
}
