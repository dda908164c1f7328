#include <catch2/catch.hpp>

#include <lacuna/mpi/comm_ring.hpp>
#include <lacuna/mpi/ring_multiply.hpp>

#include "mpi/ranks.hpp"
#include "support/own_number.hpp"

namespace lc = lacuna;
using ranks::check_error;
using ranks::is_last;
using ranks::world;
using support::wide;
using support::wide_vector;

namespace {

/// C (m x n) += A (m x k) B, all in column-major order.
struct question {
  std::size_t m;
  std::size_t k;
  std::size_t n;
  wide_vector a;
  wide_vector b;
  wide_vector c;
  bool lopsided = false;  // the last rank holds all of A
};

/// Returns A, B and C afterwards, on rank 0.
template <class Comm, class T = double>
std::array<wide_vector, 3> multiplied(const question& q) {
  lc::column_blocks<T> A(world(), q.m, q.k);
  lc::column_blocks<T> B(world(), q.k, q.n);
  lc::column_blocks<T> C(world(), q.m, q.n);
  if (q.lopsided) A = {q.m, lc::partition::from_local_size(world(), is_last() ? q.k : 0)};
  A.generate([&](std::size_t i, std::size_t j) { return support::narrowed<T>(q.a[j * q.m + i]); });
  B.scatter(support::narrowed<T>(q.b));
  C.scatter(support::narrowed<T>(q.c), ranks::size() - 1);
  lc::ring_multiply<Comm>(A, B, C);
  return {support::widened(A.gather()), support::widened(B.gather()), support::widened(C.gather())};
}

using subject = std::array<wide_vector, 3> (*)(const question&);

void check_product(subject run, const question& q) {
  CAPTURE(q.m, q.k, q.n, q.lopsided);
  const auto got = run(q);
  if (ranks::rank() != 0) return;
  std::array expected{q.a, q.b, q.c};
  for (std::size_t j = 0; j < q.n; ++j) {
    for (std::size_t l = 0; l < q.k; ++l) {
      for (std::size_t i = 0; i < q.m; ++i) expected[2][j * q.m + i] += q.a[l * q.m + i] * q.b[j * q.k + l];
    }
  }
  CHECK((got == expected));
}

question seeded(std::size_t m, std::size_t k, std::size_t n, bool complex) {
  return {m,
          k,
          n,
          support::right_hand_side(m * k, complex, 1),
          support::right_hand_side(k * n, complex, 2),
          support::right_hand_side(m * n, complex, 3)};
}

void check_shapes(const char* name, subject run, bool complex = false) {
  CAPTURE(name);
  using shape = std::array<std::size_t, 3>;
  for (const auto& [m, k, n] :
       {shape{13, 17, 11}, {5, 1, 9}, {5, 9, 1}, {2, 2, 2}, {0, 3, 3}, {3, 0, 3}, {3, 3, 0}}) {
    question q = seeded(m, k, n, complex);
    check_product(run, q);
    q.lopsided = true;
    check_product(run, q);
  }
}

constexpr std::array<subject, 2> both_policies{multiplied<lc::comm::overlap>, multiplied<lc::comm::ring>};

}  // namespace

TEST_CASE("the ring product of entries k mod 100, k mod 87 and k mod 113 is exact") {
  constexpr std::size_t n = 70;
  question q{n, n, n, {}, {}, {}};
  for (std::size_t k = 0; k < n * n; ++k) {
    q.a.emplace_back(k % 100);
    q.b.emplace_back(k % 87);
    q.c.emplace_back(k % 113);
  }
  for (const subject run : both_policies) check_product(run, q);
}

TEST_CASE("the ring product takes any shapes, policy and number type") {
  check_shapes("overlap", both_policies[0]);
  check_shapes("ring", both_policies[1]);
  check_shapes("float", multiplied<lc::comm::ring, float>);
  check_shapes("complex", multiplied<lc::comm::overlap, std::complex<double>>, true);
  check_shapes("a user's", multiplied<lc::comm::overlap, support::own_number>);
}

TEST_CASE("blocks too long for MPI to buffer go round the ring") {
  for (const subject run : both_policies) check_product(run, seeded(20'000, 5, 4, false));
}

TEST_CASE("wrong shapes for the ring product are an error on all ranks") {
  using blocks = lc::column_blocks<double>;
  const blocks A(world(), 2, 3);
  const blocks B(world(), 3, 2);
  blocks C(world(), 2, 2);
  check_error([&] { lc::ring_multiply(A, A, C); }, {"2 x 3 matrix by a 2 x 3"});
  check_error([&] { lc::ring_multiply(B, A, C); }, {"3 x 3", "2 x 2"});
  check_error([&] { lc::ring_multiply(C, C, C); }, {"C is also a factor"});
  check_error([] { blocks(world(), -2, 3); }, {"-2 rows"});
  check_error<lc::limit_error>([] { blocks(world(), 1L << 50, 1); }, {"GB"});
  if (ranks::size() == 1) return;

  check_error([] { blocks(world(), is_last() ? 3 : 2, 2); }, {"disagree on the number of rows"});
  check_error([] { blocks(world(), 2, is_last() ? 3 : 2); }, {"disagree"});
  blocks lopsided(2, lc::partition::from_local_size(world(), is_last() ? 2 : 0));
  check_error([&] { lc::ring_multiply(A, B, lopsided); }, {"split among the ranks in another way"});
  check_error([&] { lc::ring_multiply(blocks(lc::mpi::communicator(MPI_COMM_SELF), 2, 3), B, C); },
              {"another communicator"});
}
