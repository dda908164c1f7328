#include <catch2/catch.hpp>

#include <lacuna/gallery/stencils.hpp>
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

  [[nodiscard]] wide_vector transposed_answer(bool conjugated) const {
    lc::triplets<wide> mirror(b.size(), b.size());
    for (const auto& t : first) mirror.add(t.col, t.row, conjugated ? std::conj(t.value) : t.value);
    return substitute(mirror, side == lc::lower ? lc::upper : lc::lower, kind, b);
  }
};

struct answers {
  std::vector<wide_vector> plain = {};
  std::vector<wide_vector> transposed = {};
  std::vector<wide_vector> adjoint = {};
  wide_vector updated = {};
  std::size_t allocations = 0;
};

/// Solves for the columns b, 2 b, 4 b and so on, and hands `keep` each solution scaled back.
template <class T>
void solve_columns(const std::vector<T>& b, lc::order in, lc::order out, std::vector<wide_vector>& keep,
                   lc::function_ref<void(lc::dense_view<const T>, lc::dense_view<T>)> solve) {
  constexpr std::size_t columns = 9;
  std::vector<T> given(b.size() * columns);
  std::vector<T> found(given.size(), T(NAN));
  const lc::dense_view<T> from(given, b.size(), columns, in);
  const lc::dense_view<T> to(in == out ? given : found, b.size(), columns, out);
  for (std::size_t k = 0; k < given.size(); ++k)
    from(k / columns, k % columns) = b[k / columns] * T(static_cast<float>(1U << (k % columns)));
  solve(from, to);
  for (std::size_t c = 0; c < columns; ++c) {
    wide_vector& x = keep.emplace_back(b.size());
    for (std::size_t i = 0; i < b.size(); ++i) x[i] = support::widened(to(i, c)) / wide(1U << c);
  }
}

/// Without `Everything`, only a solve and an update are compiled.
template <class Format, class Precision = double, bool Everything = false>
answers solve_all_ways(const question& q) {
  using T = lc::compute_t<Precision>;
  lc::triangular<Format, Precision, lc::sweep::serial> triangle(support::narrowed<T>(q.first), q.side, q.kind,
                                                                {.max_fill = 1e3});
  std::vector<T> b = support::narrowed<T>(q.b);
  std::vector<T> x(b.size(), T(NAN));
  answers out;
  const auto keep = [&](std::vector<wide_vector>& list, lc::function_ref<void()> solve) {
    const std::size_t before = support::allocations();
    solve();
    out.allocations += support::allocations() - before;
    list.push_back(support::widened(x));
  };
  keep(out.plain, [&] { triangle.solve(b, x); });
  if constexpr (Everything) {
    keep(out.transposed, [&] { triangle.solve_transposed(b, x); });
    keep(out.adjoint, [&] { triangle.solve_transposed(b, x, true); });
    for (const lc::order in : {lc::order::row_major, lc::order::column_major}) {
      for (const lc::order to : {lc::order::row_major, lc::order::column_major})
        solve_columns<T>(b, in, to, out.plain, [&](auto from, auto into) { triangle.solve(from, into); });
      solve_columns<T>(b, in, lc::order::row_major, out.adjoint,
                       [&](auto from, auto into) { triangle.solve_transposed(from, into, true); });
    }
  }
  triangle.update(support::narrowed<T>(q.second));
  triangle.solve(b, b);
  out.updated = support::widened(b);
  return out;
}

void check_solves(const char* name, answers (*solve)(const question&), double epsilon = 0x1p-52,
                  bool complex = false) {
  const auto values = [&](const support::pattern& shape, std::uint64_t seed) {
    return support::scaled(support::dominant(shape, complex, support::values::general, seed), 0x1p-6);
  };
  for (const auto& shape : {support::pattern{}, support::pattern{1, 1}, support::scattered(53, 53, 6),
                            support::thinned(support::banded(301, 301, {-17, -2, -1, 1, 3, 17}), 5),
                            support::banded(601, 601, {-40, -9, -8, -1, 1, 8, 33}),
                            support::banded(100, 100, {-20, 20}), support::blocked(50, 50, 3, 4),
                            support::blocked(258, 258, 3, 4), support::scattered(4200, 4200, 3)}) {
    for (const lc::triangle side : {lc::lower, lc::upper}) {
      for (const lc::diagonal_kind kind : {lc::stored_diagonal, lc::unit_diagonal}) {
        CAPTURE(name, shape.rows, side, kind);
        const question q{values(shape, 1), values(shape, 2), side, kind,
                         support::right_hand_side(shape.rows, complex)};
        const answers x = solve(q);
        const auto worst = [](const std::vector<wide_vector>& found, const wide_vector& expected) {
          double distance = 0;
          for (const wide_vector& one : found) {
            const double own = support::relative_distance(one, expected);
            if (!(own <= distance)) distance = std::isnan(own) ? HUGE_VAL : own;
          }
          return distance;
        };
        CHECK(worst(x.plain, substitute(q.first, side, kind, q.b)) < 4 * epsilon);
        CHECK(worst({x.updated}, substitute(q.second, side, kind, q.b)) < 4 * epsilon);
        CHECK(x.allocations == 0);
        if (x.transposed.empty()) continue;
        CHECK(worst(x.transposed, q.transposed_answer(false)) < 4 * epsilon);
        CHECK(worst(x.adjoint, q.transposed_answer(true)) < 4 * epsilon);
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

template <class Format>
using serial = lc::triangular<Format, double, lc::sweep::serial>;
using plain = serial<lc::csr>;

template <class Triangle>
doubles solved(const Triangle& triangle, doubles b) {
  triangle.solve(b, b);
  return b;
}

}  // namespace

TEST_CASE("every format solves as substitution does") {
  check_solves("csr", solve_all_ways<lc::csr, double, true>);
  check_solves("automatic", solve_all_ways<lc::automatic, double, true>);
  check_solves("coo", solve_all_ways<lc::coo>);
  check_solves("csc", solve_all_ways<lc::csc>);
  check_solves("bcsr", solve_all_ways<lc::bcsr<3>, std::complex<double>, true>, 0x1p-52, true);
  check_solves("diag", solve_all_ways<lc::diag>);
  check_solves("sell", solve_all_ways<lc::sell>);
  check_solves("symmetric", solve_all_ways<lc::symmetric<lc::diag>>);
  check_solves("a user's", solve_all_ways<unordered>);
}

TEST_CASE("every precision solves as substitution does") {
  check_solves("float", solve_all_ways<lc::sell, float>, 0x1p-23);
  check_solves("long double", solve_all_ways<lc::diag, long double>,
               static_cast<double>(std::numeric_limits<long double>::epsilon()));
  check_solves("complex", solve_all_ways<lc::csr, std::complex<double>>, 0x1p-52, true);
  check_solves("mixed", solve_all_ways<lc::diag, lc::mixed<float, double>>, 0x1p-23);
  check_solves("half", solve_all_ways<lc::csr, lc::mixed<lc::half, float>>, 0x1p-23);
  check_solves("half in blocks", solve_all_ways<lc::bcsr<2>, lc::mixed<lc::half, float>>, 0x1p-11);
  check_solves("a user's", solve_all_ways<lc::csr, support::own_number>);
}

TEST_CASE("the automatic format follows the pattern") {
  const auto layout = [](const support::pattern& shape) {
    return serial<lc::automatic>(support::narrowed<double>(support::dominant(shape, false)), lc::upper)
        .describe();
  };
  CHECK(layout(support::banded(601, 601, {-40, -1, 1, 8, 33})).starts_with("diag"));
  CHECK(layout(support::banded(601, 601, {-40, -1, 1, 2, 33})).starts_with("sell"));
  CHECK(layout(support::blocked(600, 600, 4, 12)).starts_with("bcsr<4>"));
  CHECK(layout(support::scattered(600, 600, 5)) == "sell: 16-bit columns");
}

TEST_CASE("columns that lie far apart take 32 bits") {
  constexpr std::size_t n = 70'000;
  lc::triplets<double> entries(n, n);
  entries.add(n - 1, 0, 2);
  entries.add(n - 1, n - 2, 4);
  const serial<lc::sell> L(entries, lc::lower, lc::unit_diagonal);
  CHECK(L.describe() == "sell: 32-bit columns");
  CHECK(solved(L, doubles(n, 1)).back() == -5);
}

TEST_CASE("a NaN in b reaches only the rows that depend on it") {
  // The last cell of a grid line stands just before the first of the next, which does not depend on it.
  const auto grid = lc::gallery::poisson5({20, 3});
  doubles b(60, 1);
  b[19] = NAN;
  for (const doubles& x : {solved(plain(grid, lc::lower), b), solved(serial<lc::diag>(grid, lc::lower), b),
                           solved(serial<lc::sell>(grid, lc::lower), b)}) {
    CHECK(std::ranges::count_if(x, [](double value) { return std::isnan(value); }) == 3);
  }
}

TEMPLATE_TEST_CASE("a drop tolerance applies to every entry off the diagonal", "", lc::csr, lc::diag,
                   lc::sell) {
  const auto entries = written({{1, 0, 0}, {0.25, 1, 0}, {0.25, 1, 1}});
  serial<TestType> L(entries, lc::lower, lc::stored_diagonal, {.drop_tolerance = 0.5});
  CHECK(solved(L, {4, 1, 3}) == doubles{4, 1, 2});
  L.update(entries);
  CHECK(solved(L, {4, 1, 3}) == doubles{4, 1, 2});
}

TEMPLATE_TEST_CASE("an update may lack entries, and one that fails changes nothing", "", lc::csr, lc::diag,
                   lc::sell, lc::bcsr<1>) {
  serial<TestType> L(written({{2, 0, 0, 0}, {0, 2, 0, 0}, {1, 1, 2, 0}, {0, 0, 0, 2}}), lc::lower);
  const auto check_update = [&](std::size_t i, std::size_t j, double value, std::string_view phrase) {
    auto entries = written({{4, 0, 0, 0}, {0, 4, 0, 0}, {3, 3, 4, 0}, {0, 0, 0, 4}});
    entries.insert(i, j, value);
    check_error<lc::numeric_error>([&] { L.update(entries); }, {phrase});
    CHECK(solved(L, {2, 2, 4, 2}) == doubles{1, 1, 1, 1});
  };
  check_update(1, 0, 1, "entry (1, 0) is not in the pattern");
  check_update(3, 0, 1, "entry (3, 0) is not in the pattern");
  check_update(2, 2, 0, "row 2 has a zero");
  check_update(2, 2, NAN, "row 2 has a diagonal entry that is not finite");
  check_error([&] { L.update(written({{1}})); }, {"4 x 4", "1 x 1"});

  L.update(written({{1, 9, 9, 9}, {0, 1, 9, 9}, {0, 0, 1, 9}, {0, 0, 0, 1}}));
  CHECK(solved(L, {1, 2, 3, 4}) == doubles{1, 2, 3, 4});
}

TEST_CASE("a source in a narrower precision is inverted in the triangle's own") {
  lc::triplets<float> three(1, 1);
  three.add(0, 0, 3);
  CHECK(solved(plain(lc::assemble(three), lc::lower), {1})[0] == 1.0 / 3);
}

TEST_CASE("bad triangles and operands are errors that name the cause") {
  const auto hollow = written({{1, 0}, {1, 0}});
  check_error<lc::numeric_error>([&] { plain(hollow, lc::lower); }, {"row 1 has a zero on the diagonal"});
  check_error<lc::numeric_error>(
      [&] { serial<lc::diag>(lc::assemble(hollow), lc::lower, lc::stored_diagonal, {}, 7); },
      {"row 8 has a zero"});
  check_error([] { plain(written({{1, 1}}), lc::lower); }, {"square", "1 x 2"});
  check_error<lc::limit_error>(
      [] {
        const auto entries = support::dominant(support::scattered(3000, 3000, 3), true);
        lc::triangular<lc::bcsr<3>, std::complex<double>, lc::sweep::serial>(
            support::narrowed<std::complex<double>>(entries), lc::lower, {.max_fill = 2});
      },
      {"bcsr<3>", "fill"});

  const plain L(hollow, lc::lower, lc::unit_diagonal);
  doubles six(6);
  const auto view = [&](std::size_t first, std::size_t rows, std::size_t cols) {
    return lc::dense_view<double>(std::span(six).subspan(first, rows * cols), rows, cols,
                                  lc::order::row_major);
  };
  check_error([&] { solved(L, six); }, {"b has length 6", "length 2"});
  check_error([&] { L.solve(std::span(six).first(2), std::span(six).subspan(1, 2)); },
              {"b and x", "overlap"});
  check_error([&] { L.solve(view(0, 2, 1), view(2, 2, 2)); }, {"2 x 1 b", "2 x 2 x"});
  check_error([&] { L.solve(view(0, 2, 2), view(2, 2, 2)); }, {"b and x", "overlap"});

  // Blocks of one array that interleave share no element.
  six = {1, 0, 0, 3, 0, 0};
  L.solve(view(0, 2, 3).block({0, 2}, {0, 1}), view(0, 2, 3).block({0, 2}, {1, 2}));
  CHECK(six == doubles{1, 1, 0, 3, 2, 0});
}

TEST_CASE("entries whose quotient leaves the number's range are solved in csr, and else refused") {
  const auto steep = written({{1, 0}, {1e200, 1e-200}});
  doubles x = solved(plain(steep, lc::lower), {0, 1e-200});
  CHECK((x[0] == 0 && x[1] == Approx(1)));
  x = solved(plain(written({{1, 0}, {1e-170, 1e170}}), lc::lower), {1e170, 0});
  CHECK(x[1] * 1e170 == Approx(-1));
  check_error<lc::numeric_error>([&] { serial<lc::sell>(steep, lc::lower); },
                                 {"entry (1, 0)", "overflows double"});
}
