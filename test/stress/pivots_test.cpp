// One rank meets a bad pivot, in the set-up and in the update of each preconditioner.
#include <catch2/catch.hpp>

#include <lacuna/mpi.hpp>

#include "mpi/ranks.hpp"

namespace lc = lacuna;
using ranks::world;

namespace {

using matrix = lc::distributed_matrix<lc::csr>;
using vector = lc::distributed_vector<double>;

/// A grid in which one row and its column hold nothing but `value` on the diagonal.
matrix spoilt(std::size_t row, double value) {
  const lc::triplets<double> grid = lc::gallery::poisson5(48);
  lc::triplets<double> all(grid.rows(), grid.cols());
  for (const auto& t : grid) {
    const bool is_kept = t.row != row && t.col != row;
    all.add(t.row, t.col, is_kept ? t.value : (t.row == t.col ? value : 0));
  }
  return {lc::partition::even(world(), all.rows(), 4), ranks::dealt(all)};
}

template <class M>
std::vector<double> applied(const M& m) {
  vector z(m.space(), 1);
  if constexpr (requires { m.solve(z, z); }) {
    m.solve(z, z);
  } else {
    m.apply(z, z);
  }
  return ranks::collected(z);
}

struct expectation {
  std::vector<double> bad_values = {0, NAN};
  bool counts_in_a_part = false;  // as a factory does, so the message must say where that part starts
};

template <class Make>
void check_bad_pivots(const char* name, const Make& make, const expectation& expect = {}) {
  const matrix sound = spoilt(SIZE_MAX, 0);
  auto M = make(sound);
  const std::vector<double> expected = applied(M);
  for (const std::size_t row : {std::size_t{0}, sound.rows() - 1}) {
    for (const double value : expect.bad_values) {
      CAPTURE(name, row, value);
      const matrix bad = spoilt(row, value);
      const std::string place = expect.counts_in_a_part ? "global row" : std::to_string(row);
      ranks::check_error<lc::numeric_error>([&] { make(bad); }, {place});
      if constexpr (requires { M.update(bad); }) {
        ranks::check_error<lc::numeric_error>([&] { M.update(bad); }, {place});
        // It is as it was, or else refuses on every rank.
        try {
          const bool is_as_before = applied(M) == expected;
          CHECK(is_as_before);
        } catch (const lc::numeric_error& e) {
          CHECK_THAT(e.what(), Catch::Contains("update failed"));
        }
        M.update(sound);
        CHECK((applied(M) == expected));
      }
    }
  }
}

#define CHECK_BAD_PIVOTS(call, ...) \
  check_bad_pivots(#call, [](const matrix& A) { return call; }, {__VA_ARGS__})

const auto with_ilu0 = [](const lc::matrix<lc::csr>& block) { return lc::ilu0(block); };

}  // namespace

TEST_CASE("a bad pivot on one rank is an error on all, from which an update recovers", "[pivots]") {
  CHECK_BAD_PIVOTS(lc::jacobi(A));
  CHECK_BAD_PIVOTS(lc::block_jacobi(A));
  CHECK_BAD_PIVOTS(lc::ssor(A));
  CHECK_BAD_PIVOTS(lc::dilu(A));
  CHECK_BAD_PIVOTS(lc::ilu0(A));
  CHECK_BAD_PIVOTS(lc::ilu0(A, {.block_size = 2}));
  CHECK_BAD_PIVOTS(lc::ic0(A));
  CHECK_BAD_PIVOTS(lc::iluk(A));
  CHECK_BAD_PIVOTS(lc::ilut(A));
  CHECK_BAD_PIVOTS(lc::fsai(A));
  // Multigrid's own smoother passes over a row of zeros.
  CHECK_BAD_PIVOTS(lc::amg(A), .bad_values = {NAN});
  CHECK_BAD_PIVOTS(lc::amg(A, {.aggregation = lc::aggregation::smoothed}), .bad_values = {NAN});
  CHECK_BAD_PIVOTS(lc::amg(A, {}, with_ilu0), .bad_values = {0}, .counts_in_a_part = true);
  CHECK_BAD_PIVOTS(lc::cpr(A, {.block_size = 2}));
  CHECK_BAD_PIVOTS(lc::schwarz(A, with_ilu0), .counts_in_a_part = true);
  CHECK_BAD_PIVOTS(lc::gathered(A, with_ilu0));
  CHECK_BAD_PIVOTS(lc::distributed_triangular<lc::csr>(A, lc::lower));
  CHECK_BAD_PIVOTS(lc::distributed_triangular<lc::csr>(A, lc::upper));
}
