#include <catch2/catch.hpp>

#include <lacuna/precond/ilu0.hpp>
#include <lacuna/precond/jacobi.hpp>
#include <lacuna/sparse/views.hpp>

#include "support/allocations.hpp"
#include "support/dense_reference.hpp"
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
using dense = support::dense_reference<wide>;
using csr_matrix = lc::matrix<lc::csr, double>;

/// L U from dense elimination that writes only where A has an entry.
dense product_of_factors(const dense& a) {
  dense l(a.rows, a.rows);
  dense u = a;
  for (std::size_t k = 0; k < a.rows; ++k) {
    l(k, k) = 1;
    for (std::size_t i = k + 1; i < a.rows; ++i) {
      if (a(i, k) == wide(0)) continue;
      l(i, k) = std::exchange(u(i, k), 0) / u(k, k);
      for (std::size_t j = k + 1; j < a.rows; ++j) u(i, j) -= a(i, j) == wide(0) ? 0 : l(i, k) * u(k, j);
    }
  }
  return l * u;
}

/// M^-1 r for ILU(0) and for Jacobi, each made from `first` and then updated to `second`.
using applier = std::array<wide_vector, 2> (*)(const lc::triplets<wide>& first,
                                               const lc::triplets<wide>& second, const wide_vector& r);

template <class T, class Storage = lc::same_precision>
std::array<wide_vector, 2> apply_both(const lc::triplets<wide>& first, const lc::triplets<wide>& second,
                                      const wide_vector& given) {
  lc::matrix<lc::csr, T> A(support::narrowed<T>(first));
  auto ilu = lc::ilu0<Storage>(A);
  auto diagonal = lc::jacobi<Storage>(A);
  if (&first != &second) {
    A = lc::matrix<lc::csr, T>(support::narrowed<T>(second));
    ilu.update(A);
    diagonal.update(A);
  }
  std::vector<T> r = support::narrowed<T>(given);
  std::vector<T> z(r.size());
  ilu.apply(r, z);
  diagonal.apply(r, r);
  return {support::widened(z), support::widened(r)};
}

void check_precision(applier apply, bool complex, double epsilon) {
  const support::pattern arrow = support::mirrored(support::with_long_row({70, 70}, 0, 70));
  for (const auto& shape : {support::scattered(45, 45, 5), support::banded(40, 40, {-6, -1, 1, 6}), arrow}) {
    const auto first = support::dominant(shape, complex);
    const auto second = support::dominant(shape, complex, support::values::general, 2);
    const wide_vector r = support::right_hand_side(shape.rows, complex);
    for (const auto* last : {&first, &second}) {
      const dense a(*last);
      const dense lu = product_of_factors(a);
      for (const auto& t : *last) REQUIRE(std::abs(lu(t.row, t.col) - t.value) < 1e-13);
      auto [from_ilu, from_jacobi] = apply(first, *last, r);
      CHECK(support::relative_distance(lu * from_ilu, r) < 8 * epsilon);
      for (std::size_t i = 0; i < r.size(); ++i) from_jacobi[i] *= a(i, i);
      CHECK(support::relative_distance(from_jacobi, r) < 2 * epsilon);
    }
  }
}

template <class M>
doubles applied(const M& m, doubles r) {
  m.apply(r, r);
  return r;
}

}  // namespace

TEST_CASE("ilu0 and jacobi invert their dense references, as made and after an update") {
  SECTION("double") {
    check_precision(apply_both<double>, false, 0x1p-52);
  }
  SECTION("double, stored in float") {
    check_precision(apply_both<double, float>, false, 0x1p-23);
  }
  SECTION("complex double, stored in complex float") {
    check_precision(apply_both<std::complex<double>, float>, true, 0x1p-23);
  }
  SECTION("a user's number type") {
    check_precision(apply_both<support::own_number>, false, 0x1p-52);
  }
}

TEST_CASE("ilu0 reads a user's arrays whose columns are out of order") {
  const std::vector<int> offsets{0, 2, 4};
  const std::vector<int> columns{1, 0, 1, 0};
  const doubles values{1, 4, 3, 2};
  const auto A = lc::view_csr(2, 2, offsets, columns, values);
  CHECK_THAT(applied(lc::ilu0(A), {5, 5}), Catch::Approx(doubles{1, 1}));
  CHECK_THAT(applied(lc::jacobi(A), {4, 6}), Catch::Approx(doubles{1, 2}));
}

TEST_CASE("ilu0 inserts a diagonal entry that is absent") {
  const auto M = lc::ilu0(csr_matrix(written({{2, 1}, {1, 0}})));
  doubles x{0, 1};
  M.upper_factor().solve(x, x);
  CHECK(1 / x[1] == -0.5);
  CHECK(applied(M, {4, 1}) == doubles{1, 2});
}

TEST_CASE("a pivot or diagonal entry that cannot be used is an error naming its row") {
  const auto check_ilu0 = [](const lc::triplets<double>& entries, std::string_view phrase) {
    check_error<lc::numeric_error>([&] { lc::ilu0<float>(csr_matrix(entries)); }, {phrase});
  };
  check_ilu0(written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), "zero pivot in row 1");
  check_ilu0(written({{1, 1}, {NAN, 1}}), "not finite in row 1");
  check_ilu0(written({{1, 0}, {0, 1e-60}}), "row 1 has a diagonal entry of magnitude 1e-60");
  check_ilu0(written({{1, 0, 1e60}, {0, 1, 0}, {0, 0, 1}}), "entry (0, 2) has the magnitude 1e+60");
  check_error<lc::numeric_error>(
      [] {
        lc::jacobi(csr_matrix(written({{2, 1}, {1, 0}})));
      },
      {"row 1", "zero"});
  check_error<lc::numeric_error>([] { lc::jacobi<float>(csr_matrix(written({{1e60}}))); },
                                 {"row 0", "float"});
}

TEST_CASE("preconditioners refuse wrong shapes") {
  const csr_matrix A(written({{2, 1}, {1, 2}}));
  const csr_matrix flat(written({{2, 1}}));
  auto ilu = lc::ilu0(A);
  auto diagonal = lc::jacobi(A);
  check_error([&] { lc::ilu0(flat); }, {"ilu0 needs a square matrix", "1 x 2"});
  check_error([&] { lc::jacobi(flat); }, {"jacobi needs a square matrix", "1 x 2"});
  check_error([&] { applied(ilu, {1, 2, 3}); }, {"r has length 3", "length 2"});
  check_error([&] { applied(diagonal, {1}); }, {"r has length 1", "length 2"});
  check_error([&] { ilu.update(csr_matrix(written({{1}}))); }, {"length 1", "length 2"});
  check_error([&] { diagonal.update(csr_matrix(written({{1}}))); }, {"length 1", "length 2"});
}

TEST_CASE("an update that fails leaves the preconditioner as it was") {
  const csr_matrix A(written({{2, 1, 0}, {1, 4, 1}, {0, 1, 8}}));
  auto M = lc::ilu0<float>(A);
  const doubles before = applied(M, {1, 2, 3});
  const auto check_update = [&](const lc::triplets<double>& entries, std::string_view phrase) {
    check_error<lc::numeric_error>([&] { M.update(csr_matrix(entries)); }, {phrase});
    CHECK(applied(M, {1, 2, 3}) == before);
  };
  check_update(written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), "zero pivot in row 1");
  check_update(written({{1, 1, 1}, {2, 4, 1}, {0, 1, 8}}), "entry (0, 2) is not in the pattern");
  check_update(written({{1, 1, 0}, {2, 4, 1e60}, {0, 1, 8}}), "overflows float");
}

TEST_CASE("applying a preconditioner allocates nothing") {
  const csr_matrix A(support::narrowed<double>(support::dominant(support::scattered(50, 50, 4), false)));
  const auto ilu = lc::ilu0(A);
  const auto diagonal = lc::jacobi(A);
  doubles r(50, 1);
  const std::size_t before = support::allocations();
  ilu.apply(r, r);
  diagonal.apply(r, r);
  const std::size_t after = support::allocations();
  CHECK(after == before);
}
