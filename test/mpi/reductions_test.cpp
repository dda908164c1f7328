#include <catch2/catch.hpp>
#include <random>

#include <lacuna/gallery/stencils.hpp>
#include <lacuna/krylov/cg.hpp>
#include <lacuna/mpi/distributed_matrix.hpp>

#include "mpi/ranks.hpp"
#include "support/own_number.hpp"

namespace lc = lacuna;
using ranks::world;

namespace {

/// A user's policy, which adds the ranks' shares from the last to the first.
struct backwards {
  static inline int calls = 0;

  static void sum(const lc::mpi::communicator& group, const lc::mpi::partial_sums& values) {
    ++calls;
    const std::vector<std::byte> all = group.all_gather<std::byte>(values.bytes());
    const std::size_t size = values.bytes().size();
    std::ranges::copy(std::span(all).last(size), values.bytes().begin());
    for (std::size_t r = group.size() - 1; r-- > 0;) values.add(std::span(all).subspan(r * size, size));
  }
};

std::vector<lc::partition> under_each_policy(const lc::partition& owners) {
  return {owners, owners.with_reduction<lc::reduce::master>(), owners.with_reduction<lc::reduce::ring>(),
          owners.with_reduction<backwards>(), owners.with_reduction<lc::reduce::reproducible>()};
}

}  // namespace

TEST_CASE("every reduction policy sums real and complex numbers", "[policies]") {
  for (const lc::partition& owners : under_each_policy(ranks::uneven(100, 1))) {
    lc::distributed_vector<std::complex<float>> x(owners);
    lc::distributed_vector<std::complex<float>> y(owners, {0, 2});
    x.generate([](std::size_t i) { return std::complex(static_cast<float>(i), 1.0F); });
    CHECK(lc::dot(x, y) == std::complex<float>(200, 9900));
    CHECK(lc::norm1(y) == 200);
    CHECK(lc::norm2(y) == 20);
  }
  const lc::distributed_vector<support::own_number> own(ranks::uneven(9, 1), support::own_number(2));
  CHECK((lc::dot<lc::reduce::ring>(own, own) == support::own_number(36)));
  ranks::check_error([&] { lc::dot<lc::reduce::reproducible>(own, own); }, {"reproducible needs float"});
}

TEST_CASE("master and ring add in rank order") {
  const lc::distributed_vector<double> ones(lc::partition::from_local_size(world(), 1), 1);
  const auto share = [](std::size_t r) { return std::array{1.0, 0x1p60, -0x1p60, 1.0}[r % 4]; };
  auto x = ones;
  x.generate(share);
  double expected = 0;
  for (std::size_t r = 0; r < ranks::size(); ++r) expected += share(r);
  CHECK(lc::dot<lc::reduce::master>(x, ones) == expected);
  CHECK(lc::dot<lc::reduce::ring>(x, ones) == expected);
}

TEST_CASE("reproducible sums have the bits of one thread, however they are split", "[policies]") {
  std::mt19937_64 random(1);
  std::vector<double> left(50'001);
  std::vector<double> right(left.size());
  for (auto* all : {&left, &right}) {
    for (double& value : *all)
      value = std::ldexp(std::normal_distribution()(random), static_cast<int>(random() % 60));
  }
  const auto alone = lc::serial_space(left.size(), 1).with_reduction<lc::reduce::reproducible>();
  const double dot = lc::detail::sum_products(alone, left.data(), right.data());
  for (const lc::partition& split :
       {lc::partition::even(world(), left.size()), ranks::uneven(left.size(), 1).with_threads(3)}) {
    const auto x = ranks::spread(split.with_reduction<lc::reduce::reproducible>(), left);
    CHECK(lc::dot(x, ranks::spread(split, right)) == dot);
    CHECK(lc::norm2(x) == lc::norm2<lc::reduce::reproducible>(left));
    CHECK(lc::norm1(x) == lc::norm1<lc::reduce::reproducible>(left));
  }
}

TEST_CASE("a solver reduces as its matrix says") {
  const auto mine = ranks::dealt(lc::gallery::poisson5(12));
  const auto solve = [](const auto& A) {
    auto x = A.make_vector();
    const lc::result r = lc::cg(A, A.make_vector(1), x);
    CHECK(r.converged());
    return r.iterations;
  };
  const std::size_t iterations = solve(lc::distributed_matrix<lc::csr>(world(), mine));
  for (const lc::partition& rows : under_each_policy(lc::partition::even(world(), mine.rows())))
    CHECK(solve(lc::distributed_matrix<lc::csr>(rows, mine)) == iterations);
  const int before = backwards::calls;
  solve(lc::distributed_matrix<lc::csr, double, lc::comm::overlap, backwards>(world(), mine));
  CHECK(static_cast<std::size_t>(backwards::calls - before) > 2 * iterations);
}

TEST_CASE("a solve with narrow ghosts converges against the full ones") {
  const auto all = lc::gallery::diffusion7(5);
  const lc::distributed_matrix<lc::csr, double, lc::comm::narrow<lc::bfloat16>> A(world(), ranks::dealt(all));
  auto x = A.make_vector();
  const lc::result r = lc::cg(A, A.make_vector(1), x, {.rtol = 1e-10});
  CHECK(r.converged());
  CHECK(support::relative_residual(all, std::vector(all.rows(), 1.0), ranks::collected(x)) < 1.01e-10);
}
