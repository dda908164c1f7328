// The cost of y = A x under every communication policy, for a Matrix Market file or a model problem:
//
//   mpiexec -n 4 compare_policies gallery:poisson7:64
#include <algorithm>
#include <array>
#include <cstdio>
#include <iostream>
#include <optional>
#include <string>

#include <lacuna/gallery/gallery.hpp>
#include <lacuna/io/matrix_market_read.hpp>
#include <lacuna/mpi/comm_named.hpp>
#include <lacuna/mpi/environment.hpp>
#include <lacuna/mpi/matrix_gather.hpp>

namespace lc = lacuna;

namespace {

using matrix = lc::distributed_matrix<lc::csr, double, lc::comm::named>;

matrix load(const lc::mpi::communicator& world, const std::string& name) {
  const bool generated = name.starts_with("gallery:");
  lc::triplets<double> mine;
  world.agree([&] {
    if (generated)
      mine = lc::gallery::generate(name.substr(8), {.part = world.rank(), .parts = world.size()});
    if (!generated && world.rank() == 0) mine = lc::read_matrix_market<double>(name);
  });
  return generated ? matrix(world, mine, {.comm = "overlap"})
                   : lc::scatter<matrix>(world, mine, 0, {.comm = "overlap"});
}

/// On the slowest rank.
double seconds_of(const lc::mpi::communicator& world, lc::function_ref<void()> work) {
  world.barrier();
  const double start = MPI_Wtime();
  work();
  double seconds = MPI_Wtime() - start;
  world.max(std::span(&seconds, 1));
  return seconds;
}

void compare(const lc::mpi::communicator& world, const matrix& given) {
  auto x = given.make_domain_vector();
  x.generate([](std::size_t i) { return 1 + std::sin(static_cast<double>(i)) / 2; });
  auto expected = given.make_range_vector();
  lc::multiply(given, x, expected);
  if (world.rank() == 0) {
    std::printf(
        "%zu x %zu, %zu entries, in csr on %zu ranks. Messages and bytes are those of all ranks in one "
        "product.\n",
        given.rows(), given.cols(), given.entries(), world.size());
    std::printf("%-24s %10s %11s %9s %11s %8s %11s\n", "policy", "set-up ms", "product us", "messages",
                "bytes", "waiting", "difference");
  }
  for (const std::string_view policy : lc::comm::named::names) {
    std::optional<matrix> A;
    const double setup =
        seconds_of(world, [&] { A.emplace(given, lc::matrix_options{.comm = std::string(policy)}); });
    auto y = given.make_range_vector();
    lc::mpi::counters used;
    const auto seconds_per_product = [&](std::size_t count) {
      return seconds_of(world,
                        [&] {
                          const lc::mpi::counters before = world.counters();
                          for (std::size_t k = 0; k < count; ++k) lc::multiply(*A, x, y);
                          used = world.counters() - before;
                        }) /
             static_cast<double>(count);
    };
    // The median of batches of about 10 ms.
    const auto count = static_cast<std::size_t>(std::clamp(0.01 / seconds_per_product(1), 1.0, 1000.0));
    std::array<double, 5> batches{};
    std::ranges::generate(batches, [&] { return seconds_per_product(count); });
    std::ranges::sort(batches);

    std::array sent{used.messages / count, used.bytes / count};
    std::array times{used.wait_seconds, used.wait_seconds + used.compute_seconds};
    world.sum(std::span<std::size_t>(sent));
    world.sum(std::span<double>(times));
    lc::axpy(-1.0, expected, y);
    const double difference = lc::norm_inf(y);
    const std::string label =
        std::string(policy) + (A->chosen_comm() == policy ? "" : ": " + std::string(A->chosen_comm()));
    if (world.rank() == 0) {
      std::printf("%-24s %10.3f %11.2f %9zu %11zu %7.0f%% %11.1e\n", label.c_str(), 1e3 * setup,
                  1e6 * batches[2], sent[0], sent[1], 100 * times[0] / times[1], difference);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  const lc::mpi::communicator world(MPI_COMM_WORLD);
  try {
    if (argc != 2 || argv[1][0] == '-')
      throw lc::argument_error("usage: compare_policies FILE.mtx|gallery:NAME:SIZE");
    compare(world, load(world, argv[1]));
    return 0;
  } catch (const lc::error& e) {
    if (world.rank() == 0) std::cerr << "compare_policies: " << e.what() << '\n';
    return 2;
  }
}
