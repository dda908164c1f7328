#include <catch2/catch.hpp>

#include <lacuna/mpi/comm_ring.hpp>
#include <lacuna/mpi/comm_shared.hpp>
#include <lacuna/mpi/comm_window.hpp>
#include <lacuna/mpi/ring_sparse.hpp>
#include <lacuna/sparse/bcsr.hpp>

#include "mpi/ranks.hpp"
#include "support/allocations.hpp"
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
template <class Comm, class Precision = double>
std::array<wide_vector, 3> multiplied(const question& q) {
  using T = lc::compute_t<Precision>;
  lc::column_blocks<Precision> A(world(), q.m, q.k);
  lc::column_blocks<Precision> B(world(), q.k, q.n);
  lc::column_blocks<Precision> C(world(), q.m, q.n);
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

constexpr std::array<subject, 6> all_policies{
    multiplied<lc::comm::overlap>,    multiplied<lc::comm::ring>,   multiplied<lc::comm::window_get>,
    multiplied<lc::comm::window_put>, multiplied<lc::comm::shared>, multiplied<lc::comm::basic_shared<2>>};

using in_float = lc::mixed<float, double>;
using in_half = lc::mixed<lc::half, double>;

/// The same with a sparse A, which lacks the zeros. It is tiny, so that `half` has to scale it.
std::array<wide_vector, 3> multiplied_sparse(const question& q) {
  lc::triplets<double> entries(q.m, q.k);
  for (std::size_t k = 0; k < q.a.size(); ++k) {
    if (q.a[k] != wide(0)) entries.add(k % q.m, k / q.m, 0x1p-40 * support::narrowed<double>(q.a[k]));
  }
  const auto rows = q.lopsided ? ranks::uneven(q.m, 0) : lc::partition::even(world(), q.m);
  const lc::distributed_matrix<lc::bcsr<2>, in_half> A(rows, lc::partition::even(world(), q.k),
                                                       ranks::dealt(entries));
  lc::column_blocks<in_float> B(world(), q.k, q.n);
  lc::column_blocks<double> C(world(), q.m, q.n);
  B.scatter(support::narrowed<double>(q.b));
  C.generate(
      [&](std::size_t i, std::size_t j) { return -0.5 * support::narrowed<double>(q.c[j * q.m + i]); });
  lc::ring_multiply<lc::comm::shared>(0x1p40, A, B, -2, C);
  return {q.a, support::widened(B.gather()), support::widened(C.gather())};
}

double entry(std::size_t i, std::size_t j) {
  return static_cast<double>((3 * i + 5 * j) % 11);
}

}  // namespace

TEST_CASE("the ring product of entries k mod 100, k mod 87 and k mod 113 is exact") {
  constexpr std::size_t n = 70;
  question q{n, n, n, {}, {}, {}};
  for (std::size_t k = 0; k < n * n; ++k) {
    q.a.emplace_back(k % 100);
    q.b.emplace_back(k % 87);
    q.c.emplace_back(k % 113);
  }
  for (const subject run : all_policies) check_product(run, q);
}

TEST_CASE("the ring product takes any shapes, policy and number type") {
  for (const subject run : all_policies) check_shapes("double", run);
  check_shapes("mixed", multiplied<lc::comm::overlap, in_float>);
  check_shapes("sparse", multiplied_sparse);
  check_shapes("float", multiplied<lc::comm::ring, float>);
  check_shapes("complex", multiplied<lc::comm::overlap, std::complex<double>>, true);
  check_shapes("a user's", multiplied<lc::comm::overlap, support::own_number>);
}

TEST_CASE("blocks too long for MPI to buffer go round the ring") {
  for (const subject run : all_policies) check_product(run, seeded(20'000, 5, 4, false));
}

TEST_CASE("blocks travel in their storage precision, and a rank makes room for two, once") {
  const std::size_t n = 48;  // which 1 to 4 ranks divide
  lc::column_blocks<in_half> A(world(), 100 * n, n);
  lc::column_blocks<double> B(world(), n, n);
  lc::column_blocks<double> C(world(), 100 * n, n);
  A.generate([](std::size_t, std::size_t) { return 0.5; });
  B.generate([](std::size_t, std::size_t) { return 3; });
  C.generate([](std::size_t, std::size_t) { return NAN; });
  // The threads make their widened tiles here.
  lc::multiply(A.local(), B.local().block({0, A.columns().size()}, {0, B.columns().size()}),
               lc::dense_matrix<double>(A.rows(), B.columns().size()));
  const std::size_t sent = world().counters().bytes;
  const std::size_t allocated = support::allocated_bytes();
  lc::ring_multiply(2, A, B, 0, C);
  const std::size_t first = support::allocated_bytes() - allocated;
  lc::ring_multiply(2, A, B, -2, C);
  const std::size_t second = support::allocated_bytes() - allocated - first;
  const std::size_t block = 2 * A.rows() * (n / ranks::size());
  CHECK(world().counters().bytes - sent == 2 * (ranks::size() - 1) * block);
  CHECK(first <= 2 * block + 1000);
  CHECK(second <= 100);
  CHECK(std::ranges::count(C.local().footprint(), -3.0 * n) == std::ssize(C.local().footprint()));
}

// Hidden, as it needs 18 GB on 2 ranks.
TEST_CASE("blocks above 2 GiB go round the ring", "[.large]") {
  const std::size_t m = 1 << 15;
  const std::size_t each = (1 << 14) + 3;
  lc::column_blocks<float> A(world(), m, each * ranks::size());
  lc::column_blocks<float> B(world(), A.cols(), ranks::size());
  lc::column_blocks<float> C(world(), m, ranks::size());
  A.generate(
      [&](std::size_t i, std::size_t j) { return static_cast<float>(j % each == each - 1 ? i + j : 1); });
  B.generate([](std::size_t, std::size_t) { return 1.0F; });
  const auto check = [&]<class Comm>(Comm) {
    lc::ring_multiply<Comm>(1, A, B, 0, C);
    std::size_t expected = 0;
    for (std::size_t r = 1; r <= ranks::size(); ++r) expected += (each - 1) + (m - 1) + (r * each - 1);
    CHECK(C.local()(m - 1, 0) == static_cast<float>(expected));
  };
  std::apply([&](auto... policy) { (check(policy), ...); },
             std::tuple<lc::comm::overlap, lc::comm::ring, lc::comm::window_get, lc::comm::window_put,
                        lc::comm::shared>());
}

TEST_CASE("column blocks multiply distributed vectors, also by their transpose") {
  for (const auto& [m, n] : {std::pair<std::size_t, std::size_t>{23, 23}, {40, 3}, {2, 19}, {4, 0}}) {
    CAPTURE(m, n);
    lc::dense_matrix<double> whole(m, n, {.layout = lc::order::row_major});
    whole.generate(entry);
    lc::column_blocks<in_float> A(m, ranks::uneven(n, 1));
    A.scatter(is_last() ? whole : lc::dense_matrix<double>(), ranks::size() - 1);
    auto x = A.make_domain_vector();
    auto y = A.make_range_vector(1);
    x.generate([](std::size_t j) { return static_cast<double>(j); });
    std::vector<double> expected(m, -1);
    std::vector<double> back(n);
    for (std::size_t i = 0; i < m; ++i) {
      for (std::size_t j = 0; j < n; ++j) expected[i] += 2 * entry(i, j) * static_cast<double>(j);
      for (std::size_t j = 0; j < n; ++j) back[j] += entry(i, j) * expected[i];
    }
    lc::multiply(2, A, x, -1, y);
    CHECK((ranks::collected(y) == expected));
    lc::multiply(lc::transposed(A), y, x);
    CHECK((ranks::collected(x) == back));
  }
}

TEST_CASE("the adjoint of complex column blocks conjugates") {
  using number = std::complex<double>;
  lc::column_blocks<number> A(world(), 2, 5);
  A.generate(
      [](std::size_t i, std::size_t j) { return number(static_cast<double>(i), static_cast<double>(j)); });
  auto x = A.make_domain_vector();
  lc::multiply(lc::adjoint(A), A.make_range_vector(1), x);
  CHECK(ranks::collected(x) == std::vector<number>{{1, 0}, {1, -2}, {1, -4}, {1, -6}, {1, -8}});
}

TEST_CASE("an entry that overflows on one rank is an error on all") {
  lc::column_blocks<in_float> A(world(), 5, 5);
  lc::column_blocks<in_float> C(world(), 5, 5);
  const auto corner = [](double value) {
    return [value](std::size_t i, std::size_t j) { return i == 4 && j == 4 ? value : 0; };
  };
  check_error<lc::numeric_error>([&] { A.generate(corner(1e60)); }, {"entry (4, 4)", "overflows"});
  A.generate(corner(1e30));
  check_error<lc::numeric_error>([&] { lc::ring_multiply(A, A, C); }, {"entry (4, 4)", "overflows"});
}

TEST_CASE("wrong shapes for the ring product are an error on all ranks") {
  using blocks = lc::column_blocks<double>;
  const blocks A(world(), 2, 3);
  const blocks B(world(), 3, 2);
  blocks C(world(), 2, 2);
  check_error([&] { lc::ring_multiply(A, A, C); }, {"2 x 3 matrix by a 2 x 3"});
  check_error([&] { lc::ring_multiply(B, A, C); }, {"3 x 3", "2 x 2"});
  check_error([&] { lc::ring_multiply(C, C, C); }, {"C is also a factor"});
  check_error([&] { lc::ring_multiply<lc::comm::shared>(A, A, C); }, {"2 x 3 matrix by a 2 x 3"});
  check_error([&] { C.scatter(lc::dense_matrix<double>(4, 1)); }, {"4 x 1", "2 x 2"});
  const lc::distributed_matrix<lc::bcsr<2>, in_half> S(world(), lc::triplets<double>(2, 4));
  check_error([&] { lc::ring_multiply<lc::comm::shared>(S, lc::column_blocks<in_float>(world(), 3, 2), C); },
              {"2 x 4 matrix by a 3 x 2"});
  check_error([] { blocks(world(), -2, 3); }, {"-2 rows"});
  check_error<lc::limit_error>([] { blocks(world(), 1L << 50, 1); }, {"GB"});
  if (ranks::size() == 1) return;

  check_error([] { blocks(world(), is_last() ? 3 : 2, 2); }, {"disagree on the number of rows"});
  check_error([] { blocks(world(), 2, is_last() ? 3 : 2); }, {"disagree"});
  check_error([&] { blocks(2, A.columns().all_on(ranks::rank())); }, {"disagree on how the columns"});
  blocks lopsided(2, lc::partition::from_local_size(world(), is_last() ? 2 : 0));
  check_error([&] { lc::ring_multiply(A, B, lopsided); }, {"split among the ranks in another way"});
  check_error([&] { lc::ring_multiply(blocks(lc::mpi::communicator(MPI_COMM_SELF), 2, 3), B, C); },
              {"another communicator"});
}
