#include <catch2/catch.hpp>
#include <map>

#include <lacuna/gallery/stencils.hpp>
#include <lacuna/precond/ic0.hpp>
#include <lacuna/precond/ilu0.hpp>
#include <lacuna/precond/jacobi.hpp>
#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/views.hpp>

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
using csr_matrix = lc::matrix<lc::csr, double>;

/// Scalar elimination in long double. It writes only in the blocks where A has an entry.
class plain_factors {
 public:
  plain_factors(const lc::triplets<wide>& a, std::size_t block, bool diagonal_only) : rows_(a.rows()) {
    const auto block_of = [&](std::size_t i) {
      return std::views::iota(i / block * block, std::min(a.rows(), (i / block + 1) * block));
    };
    for (const auto& t : a) {
      for (const std::size_t i : block_of(t.row)) {
        for (const std::size_t j : block_of(t.col)) rows_[i][j] += i == t.row && j == t.col ? t.value : 0;
      }
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (auto l = rows_[i].begin(); l->first < i; ++l) {
        const std::size_t k = l->first;
        l->second /= rows_[k][k];
        for (auto u = rows_[k].upper_bound(k); u != rows_[k].end(); ++u) {
          const std::size_t j = u->first;
          // Steps within a block only factor that block.
          const bool is_kept = j / block == i / block || j / block == k / block || i / block == k / block;
          if (rows_[i].contains(j) && (is_kept || !diagonal_only)) rows_[i][j] -= l->second * u->second;
        }
      }
    }
  }

  /// L U x, or with `adjoint` (L U)^H x.
  [[nodiscard]] wide_vector times(wide_vector x, bool adjoint) const {
    for (const bool is_upper : {!adjoint, adjoint}) {
      wide_vector y = is_upper ? wide_vector(x.size()) : x;
      for (std::size_t i = 0; i < x.size(); ++i) {
        for (const auto& [j, value] : rows_[i]) {
          if ((j >= i) == is_upper) y[adjoint ? j : i] += adjoint ? std::conj(value) * x[i] : value * x[j];
        }
      }
      x = y;
    }
    return x;
  }

 private:
  std::vector<std::map<std::size_t, wide>> rows_;
};

struct question {
  lc::triplets<wide> first;
  lc::triplets<wide> second;
  std::size_t block_size;
  wide_vector r;
};

/// M^-1 r as made, and then M^-1 r and M^-H r after an update.
using answers = std::array<wide_vector, 3>;

template <class Method, class T, class Storage = lc::same_precision, class Factoring = lc::same_precision>
answers apply_thrice(const question& q) {
  lc::matrix<lc::csr, T> A(support::narrowed<T>(q.first));
  lc::factored_for<Method, Storage, Factoring, decltype(A)> M(A, {.block_size = q.block_size});
  std::vector<T> r = support::narrowed<T>(q.r);
  std::vector<T> first(r.size());
  std::vector<T> adjoint(r.size());
  M.apply(r, first);
  A.update(support::narrowed<T>(q.second));
  M.update(A);
  const std::size_t before = support::allocations();
  M.apply_transposed(r, adjoint, true);
  M.apply(r, r);
  const std::size_t after = support::allocations();
  CHECK(after == before);
  return {support::widened(first), support::widened(r), support::widened(adjoint)};
}

support::pattern pattern_of(const lc::triplets<double>& entries) {
  support::pattern shape{entries.rows(), entries.cols()};
  for (const auto& t : entries) shape.places.emplace_back(t.row, t.col);
  return shape;
}

/// Patterns for each kernel, with the block size to ask for.
std::vector<std::pair<support::pattern, std::size_t>> samples() {
  support::pattern full_blocks = support::blocked(264, 264, 4, 3);
  for (std::size_t k = 0; k < std::size_t{4} * 264; ++k)
    full_blocks.places.emplace_back(k / 4, k / 16 * 4 + k % 4);
  const support::pattern arrow = support::mirrored(support::with_long_row({150, 150}, 0, 150));
  return {{{}, 0},
          {support::scattered(45, 45, 5), 0},
          {support::scattered(2200, 2200, 3), 1},
          {arrow, 0},
          {arrow, 2},
          {pattern_of(lc::gallery::stencil27({21, 4, 3})), 0},
          {pattern_of(lc::gallery::poisson7({30, 5, 12})), 0},
          {support::banded(1500, 1500, {-300, -20, -10, -1, 1, 9, 10, 11, 280}), 0},
          {support::banded(300, 300, {-9, 1, 10}), 0},
          {support::with_strays(support::banded(40, 40, {-1, 1}), 1), 0},
          {full_blocks, 0},
          {support::scattered(50, 50, 3), 3},
          {support::scattered(60, 60, 2), 7}};
}

enum class method : std::uint8_t { ilu0, dilu, ic0 };

void check_method(const char* name, answers (*apply)(const question&), method kind, double epsilon,
                  bool complex = false) {
  for (const auto& [given, block_size] : samples()) {
    CAPTURE(name, given.rows, block_size);
    const auto values = [&, &shape = given](std::uint64_t seed) {
      return kind == method::ic0
                 ? support::dominant(support::mirrored(shape), complex, support::values::hermitian, seed)
                 : support::dominant(shape, complex, support::values::general, seed);
    };
    const question q{values(1), values(2), block_size, support::right_hand_side(given.rows, complex)};
    const answers z = apply(q);
    const plain_factors first(q.first, std::max<std::size_t>(block_size, 1), kind == method::dilu);
    const plain_factors second(q.second, std::max<std::size_t>(block_size, 1), kind == method::dilu);
    CHECK(support::relative_distance(first.times(z[0], false), q.r) < 8 * epsilon);
    CHECK(support::relative_distance(second.times(z[1], false), q.r) < 8 * epsilon);
    CHECK(support::relative_distance(second.times(z[2], true), q.r) < 8 * epsilon);
  }
}

template <class M>
doubles applied(const M& m, doubles r) {
  m.apply(r, r);
  return r;
}

}  // namespace

TEST_CASE("factorisations invert their plain references, as made and after an update") {
  using complex = std::complex<double>;
  check_method("ilu0", apply_thrice<lc::ilu0_method, double>, method::ilu0, 0x1p-52);
  check_method("dilu", apply_thrice<lc::dilu_method, double>, method::dilu, 0x1p-52);
  check_method("ic0", apply_thrice<lc::ic0_method, double>, method::ic0, 0x1p-52);
  check_method("stored in float", apply_thrice<lc::ilu0_method, double, float>, method::ilu0, 0x1p-23);
  check_method("all in float", apply_thrice<lc::ilu0_method, double, lc::mixed<float, float>, float>,
               method::ilu0, 0x1p-23);
  check_method("complex", apply_thrice<lc::ilu0_method, complex, float>, method::ilu0, 0x1p-23, true);
  check_method("complex ic0", apply_thrice<lc::ic0_method, complex, float>, method::ic0, 0x1p-23, true);
  check_method("a user's number", apply_thrice<lc::ilu0_method, support::own_number>, method::ilu0, 0x1p-52);
}

TEST_CASE("the factors take the layout that suits the pattern") {
  std::string layouts;
  for (const auto& [shape, block_size] : samples()) {
    const csr_matrix A(support::narrowed<double>(support::dominant(shape, false)));
    layouts += lc::ilu0(A, {.block_size = block_size}).upper_factor().describe().front();
  }
  CHECK(layouts == "ssssbdddddbbb");  // sell, bcsr or diag
}

TEST_CASE("a stencil may have a few rows with entries near the diagonal") {
  support::pattern shape = support::banded(2000, 2000, {-30, -1, 1, 30});
  for (std::size_t i = 1000; i < 1040; ++i) shape.places.insert(shape.places.end(), {{i, i - 3}, {i, i + 2}});
  const auto entries = support::dominant(shape, false);
  const auto M = lc::ilu0(csr_matrix(support::narrowed<double>(entries)));
  const doubles r = support::exact_vector<double>(shape.rows);
  CHECK(M.lower_factor().describe().starts_with("diag"));
  CHECK(support::relative_distance(
            plain_factors(entries, 1, false).times(support::widened(applied(M, r)), false),
            support::widened(r)) < 1e-15);
}

TEST_CASE("jacobi divides by the diagonal, as made and after an update") {
  auto M = lc::jacobi<float>(csr_matrix(written({{2, 1}, {1, 4}})));
  CHECK(applied(M, {1, 1}) == doubles{0.5, 0.25});
  M.update(csr_matrix(written({{3, 1}, {1, 1}})));
  CHECK(applied(M, {1, 1}) == doubles{1.0F / 3, 1});
  std::vector z{std::complex<double>(4, 0)};
  lc::triplets<std::complex<double>> entries(1, 1);
  entries.add(0, 0, {0, 2});
  lc::jacobi<float>(lc::matrix<lc::csr, std::complex<double>>(entries)).apply(z, z);
  CHECK(z[0] == std::complex<double>(0, -2));
}

TEST_CASE("ilu0 reads a user's arrays whose columns are out of order") {
  const std::vector<int> offsets{0, 2, 4};
  const std::vector<int> columns{1, 0, 1, 0};
  doubles values{1, 4, 3, 2};
  const auto A = lc::view_csr(2, 2, offsets, columns, values);
  auto M = lc::ilu0(A);
  CHECK_THAT(applied(M, {5, 5}), Catch::Approx(doubles{1, 1}));
  CHECK_THAT(applied(lc::jacobi(A), {4, 6}), Catch::Approx(doubles{1, 2}));
  values[1] = 9;
  M.update(A);
  CHECK_THAT(applied(M, {10, 5}), Catch::Approx(doubles{1, 1}));
}

TEST_CASE("an update takes any format, and a matrix that lacks entries") {
  auto M = lc::ilu0(csr_matrix(written({{2, 1}, {1, 2}})));
  M.update(lc::matrix<lc::csc>(written({{1, 2}, {1, 4}})));
  CHECK(applied(M, {3, 5}) == doubles{1, 1});
  M.update(csr_matrix(written({{2, 0}, {1, 4}})));
  CHECK(applied(M, {2, 5}) == doubles{1, 1});
  M.update(csr_matrix(written({{1, 1}, {1, 2}})));
  CHECK(applied(M, {2, 3}) == doubles{1, 1});
}

TEST_CASE("ilu0 inserts a diagonal entry that is absent") {
  const auto M = lc::ilu0(csr_matrix(written({{2, 1}, {1, 0}})));
  doubles x{0, 1};
  M.upper_factor().solve(x, x);
  CHECK(1 / x[1] == -0.5);
  CHECK(applied(M, {4, 1}) == doubles{1, 2});
}

TEST_CASE("blocks pivot within themselves") {
  const csr_matrix A(written({{0, 2, 0, 1}, {0, 0, 4, 0}, {8, 1, 0, 0}, {1, 0, 0, 1}}));
  check_error<lc::numeric_error>([&] { lc::ilu0(A); }, {"zero pivot in row 0"});
  CHECK_THAT(applied(lc::ilu0(A, {.block_size = 3}), {8, 12, 10, 5}), Catch::Approx(doubles{1, 2, 3, 4}));
}

TEST_CASE("ic0 reads only the lower triangle") {
  CHECK(applied(lc::ic0(csr_matrix(written({{4, 7}, {2, 5}}))), {6, 7}) == doubles{1, 1});
  CHECK(applied(lc::ic0(csr_matrix(written({{4, 0}, {2, 5}}))), {6, 7}) == doubles{1, 1});
}

TEST_CASE("a pivot or diagonal entry that cannot be used is an error naming its row") {
  const auto check_ilu0 = [](const lc::triplets<double>& entries, std::string_view phrase,
                             std::size_t block = 0) {
    check_error<lc::numeric_error>([&] { lc::ilu0<float>(csr_matrix(entries), {.block_size = block}); },
                                   {phrase});
  };
  check_ilu0(written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), "zero pivot in row 1");
  check_ilu0(written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}}), "zero pivot in row 1", 2);
  check_ilu0(written({{1, 1}, {NAN, 1}}), "not finite in row 1");
  check_ilu0(written({{1, 0}, {0, 1e-60}}), "row 1 has a diagonal entry of magnitude 1e-60");
  check_ilu0(written({{1, 0}, {0, 1e-60}}), "row 1 has a diagonal block", 2);
  check_ilu0(written({{1, 0, 1e60}, {0, 1, 0}, {0, 0, 1}}), "entry (0, 2) of the triangle");
  auto line = lc::gallery::poisson5({100, 1});
  line.insert(70, 69, 0);
  line.insert(70, 70, 0);
  check_ilu0(line, "zero pivot in row 70");
  check_error<lc::numeric_error>(
      [] {
        lc::ic0(csr_matrix(written({{1, 2}, {2, 1}})));
      },
      {"negative pivot in row 1"});
  check_error<lc::numeric_error>(
      [] {
        lc::jacobi(csr_matrix(written({{2, 1}, {1, 0}})));
      },
      {"row 1", "zero"});
  check_error<lc::numeric_error>([] { lc::jacobi<float>(csr_matrix(written({{1e60}}))); },
                                 {"row 0", "float"});
}

TEST_CASE("a shift is taken only if needed, and doubles until it is enough") {
  auto M = lc::ic0(csr_matrix(written({{1, 2}, {2, 1}})), {.shift = 0.125});
  CHECK(M.shift() == 1);
  CHECK_THAT(applied(M, {5, 5}), Catch::Approx(doubles{1, 1}));
  M.update(csr_matrix(written({{3, 1}, {1, 3}})));
  CHECK(M.shift() == 0);
  CHECK_THAT(applied(M, {4, 4}), Catch::Approx(doubles{1, 1}));
  const auto swapped = lc::ilu0(csr_matrix(written({{0, 2}, {2, 0}})), {.shift = 0.5});
  CHECK_THAT(applied(swapped, {3, 3}), Catch::Approx(doubles{1, 1}));
  check_error<lc::numeric_error>([] { lc::ilu0(csr_matrix(written({{NAN}})), {.shift = 0.5}); },
                                 {"not finite"});
}

TEST_CASE("preconditioners refuse wrong shapes and options") {
  const csr_matrix A(written({{2, 1}, {1, 2}}));
  const csr_matrix flat(written({{2, 1}}));
  auto ilu = lc::ilu0(A);
  auto diagonal = lc::jacobi(A);
  check_error([&] { lc::ilu0(flat); }, {"ilu0 needs a square matrix", "1 x 2"});
  check_error([&] { lc::jacobi(flat); }, {"jacobi needs a square matrix", "1 x 2"});
  check_error([&] { applied(ilu, {1, 2, 3}); }, {"r has length 3", "length 2"});
  check_error([&] { applied(diagonal, {1}); }, {"r has length 1", "length 2"});
  doubles three(3);
  const std::span<double> both(three);
  check_error([&] { diagonal.apply(both.first(2), both.last(2)); }, {"r and z", "overlap"});
  check_error([&] { ilu.apply(both.first(2), both.last(2)); }, {"r and z", "overlap"});
  check_error([&] { ilu.update(csr_matrix(written({{1}}))); }, {"length 1", "length 2"});
  check_error([&] { diagonal.update(csr_matrix(written({{1}}))); }, {"length 1", "length 2"});
  check_error([&] { lc::dilu(A, {.shift = -1}); }, {"shift is -1"});
  check_error([&] { lc::ilu0(A, {.block_size = 1000}); }, {"block size is 1000", "256"});
}

TEST_CASE("a wrong pattern leaves the factors, and a failed factorisation leaves none") {
  const csr_matrix A(written({{2, 1, 0}, {1, 4, 1}, {0, 1, 8}}));
  auto M = lc::ilu0<float>(A);
  const doubles before = applied(M, {1, 2, 3});
  check_error<lc::numeric_error>(
      [&] {
        M.update(csr_matrix(written({{1, 0, 1}, {2, 4, 1}, {0, 1, 8}})));
      },
      {"entry (0, 2) is not in the pattern"});
  CHECK(applied(M, {1, 2, 3}) == before);
  check_error<lc::numeric_error>(
      [&] {
        M.update(csr_matrix(written({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}})));
      },
      {"zero pivot in row 1"});
  check_error<lc::numeric_error>([&] { applied(M, {1, 2, 3}); }, {"last update failed"});
  M.update(A);
  CHECK(applied(M, {1, 2, 3}) == before);
}
