// y = A x across ranks.
#include "distributed.hpp"

namespace {

bench::trial product(const bench::job& job) {
  const auto s = std::make_shared<bench::linear_system>(job.matrix);
  std::ranges::copy(bench::operand(s->x.local().size(), s->x.first()), s->x.local().begin());
  std::ranges::copy(bench::unwritten(s->y.local().size()), s->y.local().begin());
  const auto inspect = [s, a = job.matrix] {
    return bench::findings{bench::product_error(a, s->y.local(), s->y.first()), s->A.bytes(),
                           s->A.local().describe()};
  };
  return {[s] { lc::multiply(s->A, s->x, s->y); }, inspect, s->setup_seconds};
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv, {lc::build_info(), {{"product", product}}}, bench::world_team());
}
