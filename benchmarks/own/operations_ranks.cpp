// The operations across ranks, in double.
#include "../harness/operations.hpp"
#include "distributed.hpp"

namespace {

bench::trial operation(const bench::job& job) {
  using matrix = lc::distributed_matrix<lc::csr>;
  const auto s = std::make_shared<bench::linear_system>(job.matrix);
  const auto A = std::make_shared<matrix>(s->A.range_space(), s->A);
  const auto made = std::make_shared<std::optional<matrix>>();
  std::ranges::copy(bench::operand(s->x.local().size(), s->x.first()), s->x.local().begin());
  const std::map<std::string, std::function<void()>> steps{
      {"transposed", [=] { lc::multiply(lc::transposed(s->A), s->x, s->y); }},
      {"transpose", [=] { *made = lc::transpose(*A); }},
      {"sum", [=] { *made = lc::sum(*A, *A); }},
      {"square", [=] { *made = lc::multiply(*A, *A); }}};
  const auto inspect = [=] {
    if (*made) lc::multiply(**made, s->x, s->y);
    return bench::inspect_operation(job, bench::gathered(s->y.local(), s->y.first(), s->y.size()));
  };
  return {.run = steps.at(job.parameter), .inspect = inspect, .reset = [made] { made->reset(); }};
}

}  // namespace

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  return bench::serve(argc, argv, {lc::build_info(), {{"f64", operation}}}, bench::world_team());
}
