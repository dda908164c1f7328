#include <catch2/catch.hpp>
#include <cstring>

#include <lacuna/gallery/stencils.hpp>
#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/symmetric.hpp>
#include <lacuna/triangular/triangular.hpp>

#include "support/allocations.hpp"
#include "support/messages.hpp"
#include "support/own_number.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;
using support::check_error;
using support::wide;
using support::wide_vector;
using support::written;

namespace {

using doubles = std::vector<double>;

/// Substitution, row by row.
wide_vector substitute(const lc::triplets<wide>& a, lc::triangle side, lc::diagonal_kind kind,
                       wide_vector x) {
  std::vector<std::vector<lc::triplet<wide>>> rows(x.size());
  for (const auto& t : a) rows[t.row].push_back(t);
  for (std::size_t step = 0; step < x.size(); ++step) {
    const std::size_t i = side == lc::lower ? step : x.size() - 1 - step;
    wide diagonal = 1;
    for (const auto& t : rows[i]) {
      if (side == lc::lower ? t.col < i : t.col > i) x[i] -= t.value * x[t.col];
      if (t.col == i && kind == lc::stored_diagonal) diagonal = t.value;
    }
    x[i] /= diagonal;
  }
  return x;
}

struct question {
  lc::triplets<wide> first;
  lc::triplets<wide> second;
  lc::triangle side;
  lc::diagonal_kind kind;
  wide_vector b;
};

/// The solution with the first values, and the one in place after an update to the second.
using answers = std::array<wide_vector, 2>;

template <class Format, class Precision = double>
answers solve_twice(const question& q) {
  using T = lc::compute_t<Precision>;
  lc::triangular<Format, Precision> triangle(support::narrowed<T>(q.first), q.side, q.kind,
                                             {.max_fill = 1e3});
  std::vector<T> b = support::narrowed<T>(q.b);
  std::vector<T> x(b.size(), T(NAN));
  triangle.solve(b, x);
  triangle.update(support::narrowed<T>(q.second));
  triangle.solve(b, b);
  return {support::widened(x), support::widened(b)};
}

void check_solves(const char* name, answers (*solve)(const question&), double epsilon = 0x1p-52,
                  bool complex = false) {
  const auto values = [&](const support::pattern& shape, std::uint64_t seed) {
    return support::scaled(support::dominant(shape, complex, support::values::general, seed), 0x1p-6);
  };
  for (const auto& shape : {support::pattern{}, support::pattern{1, 1}, support::scattered(53, 53, 6),
                            support::thinned(support::banded(301, 301, {-17, -2, -1, 1, 3, 17}), 5),
                            support::blocked(50, 50, 3, 4)}) {
    for (const lc::triangle side : {lc::lower, lc::upper}) {
      for (const lc::diagonal_kind kind : {lc::stored_diagonal, lc::unit_diagonal}) {
        CAPTURE(name, shape.rows, side, kind);
        const question q{values(shape, 1), values(shape, 2), side, kind,
                         support::right_hand_side(shape.rows, complex)};
        const answers x = solve(q);
        CHECK(support::relative_distance(x[0], substitute(q.first, side, kind, q.b)) < 4 * epsilon);
        CHECK(support::relative_distance(x[1], substitute(q.second, side, kind, q.b)) < 4 * epsilon);
      }
    }
  }
}

/// A user's format that cannot walk a row.
struct unordered {
  template <class Value>
  struct storage : lc::csc::storage<Value> {
    using lc::csc::storage<Value>::storage;
  };
};

/// A user's schedule: one row at a time, and each level from its last row to its first.
struct backwards_in_levels {
  struct plan {
    lc::level_sets sets;

    plan(const lc::sparsity& a, lc::triangle side, std::size_t /*threads*/) : sets(a, side) {}
    void run(lc::row_solver solve) const {
      for (std::size_t level = 0; level < sets.size(); ++level) {
        for (std::size_t k = sets.starts()[level + 1]; k-- > sets.starts()[level];) solve(sets.runs()[k]);
      }
    }
  };
};

template <class Sweep>
doubles solved_with(const lc::compressed_rows<double>& a, lc::triangle side, std::size_t threads) {
  const lc::triangular<lc::csr, double, Sweep> triangle(a, side, lc::stored_diagonal, {.threads = threads});
  doubles x = support::exact_vector<double>(a.rows);
  const std::size_t before = support::allocations();
  triangle.solve(x, x);
  const std::size_t after = support::allocations();
  CHECK(after == before);
  return x;
}

bool same_bits(const doubles& a, const doubles& b) {
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(double)) == 0;
}

using plain = lc::triangular<lc::csr>;

doubles solved(const plain& triangle, doubles b) {
  triangle.solve(b, b);
  return b;
}

}  // namespace

TEST_CASE("rows fall into levels by what they depend on") {
  using rows = std::vector<std::size_t>;
  lc::triplets<double> below(6, 6);
  lc::triplets<double> above(6, 6);
  for (const auto& [i, j] : {std::pair{2, 0}, {3, 0}, {3, 1}, {4, 1}, {5, 2}, {5, 3}}) {
    below.add(i, j, 1);
    above.add(5 - i, 5 - j, 1);
  }
  const lc::triangular<lc::csr, double, lc::sweep::levels> L(below, lc::lower, lc::unit_diagonal);
  const lc::level_sets& down = L.schedule().sets();
  const lc::level_sets up(lc::assemble(above), lc::upper);
  REQUIRE(down.size() == 3);
  REQUIRE(up.size() == 3);
  CHECK(std::array{down.rows_of(0), down.rows_of(1), down.rows_of(2)} ==
        std::array{rows{0, 1}, rows{2, 3, 4}, rows{5}});
  CHECK(std::array{up.rows_of(0), up.rows_of(1), up.rows_of(2)} ==
        std::array{rows{4, 5}, rows{1, 2, 3}, rows{0}});
}

TEST_CASE("every format solves as substitution does") {
  check_solves("csr", solve_twice<lc::csr>);
  check_solves("coo", solve_twice<lc::coo>);
  check_solves("csc", solve_twice<lc::csc>);
  check_solves("bcsr", solve_twice<lc::bcsr<3>>);
  check_solves("diag", solve_twice<lc::diag>);
  check_solves("sell", solve_twice<lc::sell>);
  check_solves("symmetric", solve_twice<lc::symmetric<lc::diag>>);
  check_solves("automatic", solve_twice<lc::automatic>);
  check_solves("a user's", solve_twice<unordered>);
}

TEST_CASE("every precision solves as substitution does") {
  check_solves("float", solve_twice<lc::csr, float>, 0x1p-23);
  check_solves("long double", solve_twice<lc::csr, long double>,
               static_cast<double>(std::numeric_limits<long double>::epsilon()));
  check_solves("complex", solve_twice<lc::csr, std::complex<double>>, 0x1p-52, true);
  check_solves("mixed", solve_twice<lc::csr, lc::mixed<float, double>>, 0x1p-23);
  check_solves("half", solve_twice<lc::csr, lc::mixed<lc::half, float>>, 0x1p-23);
  check_solves("a user's", solve_twice<lc::csr, support::own_number>);
}

TEST_CASE("a source in a narrower precision is inverted in the triangle's own") {
  lc::triplets<float> three(1, 1);
  three.add(0, 0, 3);
  CHECK(solved(plain(lc::assemble(three), lc::lower), {1})[0] == 1.0 / 3);
}

TEST_CASE("all schedules give the same bits on 1 to 3 threads, and allocate nothing") {
  // The grid's lines are longer than a run, so runs also wait for the row just before them.
  const auto grid = lc::assemble(lc::gallery::convection7({300, 5, 4}));
  const auto scattered =
      lc::assemble(support::narrowed<double>(support::dominant(support::scattered(2000, 2000, 6), false)));
  for (const auto* a : {&grid, &scattered}) {
    for (const lc::triangle side : {lc::lower, lc::upper}) {
      const doubles expected = solved_with<lc::sweep::serial>(*a, side, 1);
      CHECK(same_bits(solved_with<backwards_in_levels>(*a, side, 1), expected));
      for (const std::size_t threads : {1U, 2U, 3U}) {
        CAPTURE(a->rows, side, threads);
        CHECK(same_bits(solved_with<lc::sweep::serial>(*a, side, threads), expected));
        CHECK(same_bits(solved_with<lc::sweep::levels>(*a, side, threads), expected));
        CHECK(same_bits(solved_with<lc::sweep::automatic>(*a, side, threads), expected));
      }
    }
  }
}

TEST_CASE("the automatic schedule uses threads only where levels are wide") {
  const auto cube = lc::assemble(lc::gallery::convection7(64));
  const auto is_parallel = [](const lc::sparsity& a, std::size_t threads) {
    return lc::sweep::automatic::plan(a, lc::lower, threads).is_parallel();
  };
  CHECK(is_parallel(cube, 2));
  CHECK_FALSE(is_parallel(cube, 1));
  CHECK_FALSE(is_parallel(lc::assemble(lc::gallery::poisson7(8)), 2));
  CHECK_FALSE(is_parallel(lc::assemble(lc::gallery::poisson5({100'000, 1})), 2));
  CHECK(same_bits(solved_with<lc::sweep::automatic>(cube, lc::upper, 2),
                  solved_with<lc::sweep::serial>(cube, lc::upper, 1)));
}

TEST_CASE("a NaN in b reaches only the rows that depend on it") {
  const doubles x = solved(plain(written({{1, 0, 0}, {0, 1, 0}, {1, 0, 1}}), lc::lower), {1, NAN, 3});
  CHECK(x[0] == 1);
  CHECK(x[2] == 2);
}

TEST_CASE("a drop tolerance applies to every entry off the diagonal") {
  const auto entries = written({{1, 0, 0}, {0.25, 1, 0}, {0.25, 1, 1}});
  plain L(entries, lc::lower, lc::stored_diagonal, {.drop_tolerance = 0.5});
  CHECK(solved(L, {4, 1, 3}) == doubles{4, 1, 2});
  L.update(entries);
  CHECK(solved(L, {4, 1, 3}) == doubles{4, 1, 2});
}

TEST_CASE("bad triangles and operands are errors that name the cause") {
  const auto hollow = written({{1, 0}, {1, 0}});
  check_error<lc::numeric_error>([&] { plain(hollow, lc::lower); }, {"row 1 has a zero on the diagonal"});
  check_error<lc::numeric_error>([] { plain(written({{NAN}}), lc::upper); }, {"row 0", "not finite"});
  check_error([] { plain(written({{1, 1}}), lc::lower); }, {"square", "1 x 2"});
  check_error(
      [] {
        plain(lc::assemble(written({{1}, {1}})), lc::lower, lc::unit_diagonal, {}, 7);
      },
      {"2 x 1"});

  const plain L(hollow, lc::lower, lc::unit_diagonal);
  doubles three(3);
  check_error([&] { solved(L, three); }, {"b has length 3", "length 2"});
  check_error([&] { L.solve(std::span(three).first(2), std::span(three).last(2)); }, {"b and x", "overlap"});
}

TEST_CASE("an update may lack entries, and one that fails changes nothing") {
  plain L(written({{2, 0, 0, 0}, {0, 2, 0, 0}, {1, 1, 2, 0}, {0, 0, 0, 2}}), lc::lower);
  const auto check_update = [&](std::size_t i, std::size_t j, double value, std::string_view phrase) {
    auto entries = written({{4, 0, 0, 0}, {0, 4, 0, 0}, {3, 3, 4, 0}, {0, 0, 0, 4}});
    entries.insert(i, j, value);
    check_error<lc::numeric_error>([&] { L.update(entries); }, {phrase});
    CHECK(solved(L, {2, 2, 4, 2}) == doubles{1, 1, 1, 1});
  };
  check_update(1, 0, 1, "entry (1, 0) is not in the pattern");
  check_update(3, 0, 1, "entry (3, 0) is not in the pattern");
  check_update(2, 2, 0, "row 2 has a zero");
  check_error([&] { L.update(written({{1}})); }, {"4 x 4", "1 x 1"});

  L.update(written({{1, 9, 9, 9}, {0, 1, 9, 9}, {0, 0, 1, 9}, {0, 0, 0, 1}}));
  CHECK(solved(L, {1, 2, 3, 4}) == doubles{1, 2, 3, 4});
}

TEST_CASE("a solve survives entries whose quotient leaves the number's range") {
  doubles x(2);
  lc::triangular<lc::csr>(written({{1, 0}, {1e200, 1e-200}}), lc::lower, {.threads = 1})
      .solve(doubles{0, 1e-200}, x);
  CHECK((x[0] == 0 && x[1] == Approx(1)));
  lc::triangular<lc::csr>(written({{1, 0}, {1e-170, 1e170}}), lc::lower).solve(doubles{1e170, 0}, x);
  CHECK(x[1] * 1e170 == Approx(-1));
}

TEST_CASE("the limit on fill counts the whole triangle") {
  constexpr std::size_t n = 10'000;
  lc::triplets<double> entries(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    entries.add(i, i, 1);
    if (i > 0) entries.add(i, i - 1, -1);
    if (i >= 100 && i % 20 == 0) entries.add(i, i - 100, 0);
  }
  doubles x(n, 1);
  lc::triangular<lc::diag>(entries, lc::lower).solve(x, x);
  CHECK(x.back() == n);
}

TEST_CASE("levels need a square pattern") {
  check_error([] { lc::level_sets(lc::assemble(lc::triplets<double>(2, 3)), lc::upper); },
              {"square", "2 x 3"});
}
