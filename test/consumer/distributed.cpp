// Shifts a vector round by one place, on as many ranks as the argument says.
#include <cstddef>
#include <string>

#include <lacuna/mpi.hpp>

namespace lc = lacuna;

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  const lc::mpi::communicator world(MPI_COMM_WORLD);
  if (argc != 2 || argv[1] != std::to_string(world.size())) return 1;

  constexpr std::size_t n = 10;
  lc::triplets<double> mine(n, n);
  if (world.rank() == 0) {
    for (std::size_t i = 0; i < n; ++i) mine.add(i, (i + 1) % n, 1.0);
  }
  const lc::distributed_matrix<lc::csr, double> shift(world, mine);

  auto x = shift.make_vector();
  auto y = shift.make_vector();
  for (std::size_t i = 0; i < x.local().size(); ++i) x.local()[i] = static_cast<double>(x.first() + i);
  lc::multiply(shift, x, y);
  for (std::size_t i = 0; i < y.local().size(); ++i) {
    if (y.local()[i] != static_cast<double>((y.first() + i + 1) % n)) return 1;
  }
  return 0;
}
