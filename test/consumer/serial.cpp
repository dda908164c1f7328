#include <vector>

#include <lacuna/lacuna.hpp>

#ifdef MPI_VERSION
#error "lacuna.hpp must not need MPI"
#endif

namespace lc = lacuna;

int main() {
  lc::triplets<double> entries(2, 2);
  entries.add(0, 0, 2.0);
  entries.add(0, 1, -1.0);
  entries.add(1, 1, 3.0);
  const lc::matrix<lc::csr, double> a(entries);

  const std::vector<double> x{1.0, 10.0};
  std::vector<double> y(2);
  lc::multiply(a, x, y);
  return y == std::vector{-8.0, 30.0} ? 0 : 1;
}
