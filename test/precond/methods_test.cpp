// ILU(k), ILUT, SSOR, block Jacobi and FSAI against dense references.
#include <catch2/catch.hpp>

#include <lacuna/precond/block_jacobi.hpp>
#include <lacuna/precond/fsai.hpp>
#include <lacuna/precond/iluk.hpp>
#include <lacuna/precond/ilut.hpp>
#include <lacuna/precond/ssor.hpp>
#include <lacuna/sparse/views.hpp>

#include "precond/dense_methods.hpp"
#include "support/allocations.hpp"
#include "support/messages.hpp"

namespace lc = lacuna;
using support::check_error;
using support::wide;
using textbook::dense;
using complex = std::complex<double>;
using doubles = std::vector<double>;
using sparse = lc::matrix<lc::csr>;

namespace {

constexpr std::size_t size = 31;

dense sample(bool is_complex, std::uint64_t seed = 1) {
  return dense(
      support::dominant(support::scattered(size, size, 2), is_complex, support::values::general, seed));
}

template <class T>
lc::compressed_rows<T> rows_of(const dense& a) {
  lc::triplets<T> entries(a.rows, a.cols);
  for (std::size_t k = 0; k < a.elements.size(); ++k) {
    if (a.elements[k] != wide(0)) entries.add(k / a.cols, k % a.cols, support::narrowed<T>(a.elements[k]));
  }
  return support::rows_of<T>(entries);
}

sparse written(std::initializer_list<doubles> rows) {
  return sparse(support::rows_of<double>(support::written(rows)));
}

double distance(const dense& a, const dense& reference) {
  return support::relative_distance(a.elements, reference.elements);
}

/// The rows in another order, which leaves zeros on the diagonal.
dense scrambled(const dense& a) {
  dense out = a;
  for (std::size_t k = 0; k < a.elements.size(); ++k)
    out.elements[k] = a((7 * (k / size) + 3) % size, k % size);
  return out;
}

/// M, from a method alone.
template <class Method, class T>
dense factored(const dense& a, lc::factor_options options) {
  options.threads = 1;
  auto rows = rows_of<T>(a);
  rows = lc::detail::on_pattern(
      lc::detail::with_whole_blocks(rows, std::max<std::size_t>(options.block_size, 1)), rows, {});
  const lc::lu_factors<T> made = Method(rows, options).factor(rows, 0);
  dense q = made.column_order.empty() ? textbook::unit(a.rows) : dense(a.rows, a.rows);
  for (std::size_t k = 0; k < made.column_order.size(); ++k) q(k, made.column_order[k]) = 1;
  return textbook::product_of_factors(textbook::widened(made.lu), made.block_size) * q;
}

/// M^-1, from a method alone.
template <class Method, class T>
dense inverted(const dense& a, lc::factor_options options = {}) {
  options.threads = 1;
  const auto rows = rows_of<T>(a);
  dense out = textbook::unit(a.rows);
  for (const auto& factor : Method(rows, rows.values.data(), options).factors(rows, rows.values.data(), 0))
    out = textbook::widened(factor) * out;
  return out;
}

/// Checks `make(A)` against `inverse_of(A)`: as built, in place and without allocating, and after an update.
template <class Make>
void check_preconditioner(const Make& make, lc::function_ref<dense(const dense&)> inverse_of,
                          double least_error = 0, double most_error = 1e-13) {
  auto M = make(sparse(rows_of<double>(sample(false))));
  const doubles r = support::exact_vector<double>(size);
  for (const std::uint64_t seed : {1U, 2U}) {
    const dense a = sample(false, seed);
    if (seed == 2) M.update(sparse(rows_of<double>(a)));
    doubles z(size, NAN);
    doubles in_place = r;
    const std::size_t before = support::allocations();
    M.apply(r, z);
    M.apply(in_place, in_place);
    const std::size_t made = support::allocations() - before;
    const double error = support::relative_distance(support::widened(z), inverse_of(a) * support::widened(r));
    CHECK(made == 0);
    CHECK(z == in_place);
    CHECK((error >= least_error && error < most_error));
  }
}

}  // namespace

TEST_CASE("ILU(k) keeps the fill of each level") {
  for (const std::size_t block : {1U, 2U}) {
    for (const std::size_t level : {0U, 1U, 2U, 3U}) {
      CAPTURE(block, level);
      check_preconditioner(
          [&](const sparse& A) { return lc::iluk(A, {.block_size = block, .fill_level = level}); },
          [&](const dense& a) { return textbook::inverse(textbook::iluk(a, level, block)); });
    }
  }
  CHECK(distance(textbook::iluk(sample(false), 3), sample(false)) > 1e-8);
  check_preconditioner([](const sparse& A) { return lc::iluk(A, {.fill_level = SIZE_MAX}); },
                       [](const dense& a) { return textbook::inverse(a); });
}

TEST_CASE("full blocks give ILU(k) the pattern that single entries do") {
  const auto entries = support::dominant(support::blocked(300, 300, 3, 2), false);
  const auto rows = sparse(support::narrowed<double>(entries)).to_rows();
  const lc::sparsity full = lc::detail::with_whole_blocks(rows, 3);
  CHECK(lc::detail::same_pattern(lc::detail::pattern_with_fill(full, 0, 2),
                                 lc::detail::pattern_with_fill(full, 1, 2)));
}

TEMPLATE_TEST_CASE("ILUT drops by size, and is exact if it drops nothing", "", double, complex) {
  const dense a = sample(lc::complex_number<TestType>);
  const auto ilut = factored<lc::ilut_method, TestType>;
  for (const double drop : {0.07, 1e-3}) {
    const dense M =
        ilut(a, {.drop_tolerance = drop, .max_fill = 99, .pivot_threshold = 0, .matching = false});
    CHECK(distance(M, textbook::ilut(a, drop)) < 1e-14);
    CHECK(distance(M, a) > 1e-8);
  }
  const dense b = scrambled(a);
  CHECK(distance(ilut(b, {.drop_tolerance = 0, .max_fill = 99, .pivot_threshold = 1, .matching = false}), b) <
        1e-13);
  CHECK(distance(ilut(b, {.drop_tolerance = 0, .max_fill = 99, .pivot_threshold = 0}), b) < 1e-13);
}

TEST_CASE("ILUT keeps the largest entries that its limit on fill allows") {
  const lc::factor_options options{.drop_tolerance = 0, .max_fill = 1, .matching = false};
  const dense a =
      textbook::widened(written({{9, 1, 3, 2}, {0, 9, 0, 0}, {0, 0, 9, 0}, {0, 0, 0, 9}}).to_rows());
  dense expected = a;
  expected(0, 1) = 0;
  CHECK(factored<lc::ilut_method, double>(a, options) == expected);
  CHECK(distance(factored<lc::ilut_method, double>(a.transposed(), options), a.transposed()) < 1e-15);
}

TEST_CASE("ILUT goes on past a row that dropping has left without a column") {
  const sparse A = written({{1e-9, 1, 1e-6}, {0, 1, 0}, {1, 0, 1}});
  doubles z{1, 1, 1};
  lc::ilut(A, {.matching = false}).apply(z, z);
  CHECK(support::all_finite(z));
}

TEMPLATE_TEST_CASE("SSOR, block Jacobi and FSAI meet their formulas", "", double, complex) {
  const dense a = sample(lc::complex_number<TestType>);
  for (const std::size_t block : {1U, 3U, 40U}) {
    CAPTURE(block);
    const dense M = factored<lc::ssor_method, TestType>(a, {.block_size = block, .relaxation = 1.25});
    CHECK(distance(M, textbook::ssor(a, 1.25, block)) < 1e-14);
    const dense blocks = inverted<lc::block_jacobi_method, TestType>(a, {.block_size = block});
    CHECK(distance(blocks, textbook::inverse(textbook::block_diagonal(a, block))) < 1e-14);
  }
  CHECK(distance(inverted<lc::fsai_method, TestType>(a), textbook::fsai_inverse(a)) < 1e-14);
  // A short row whose small system must search a long one.
  support::pattern shape = support::with_long_row({62, 62}, 60, 62);
  shape.places.emplace_back(61, 0);
  const dense hub(support::dominant(support::mirrored(shape), lc::complex_number<TestType>));
  CHECK(distance(inverted<lc::fsai_method, TestType>(hub), textbook::fsai_inverse(hub)) < 1e-14);
  // On a full pattern it is exact, and with so weak a diagonal its small systems need their pivoting.
  dense full(6, 6);
  full.elements = support::right_hand_side(36, lc::complex_number<TestType>);
  CHECK(distance(inverted<lc::fsai_method, TestType>(full), textbook::inverse(full)) < 1e-12);
}

TEST_CASE("the factors of FSAI mirror each other, on any number of threads and beside a dense row") {
  constexpr std::size_t n = 12'000;
  const auto shape = support::mirrored(support::with_long_row(support::scattered(n, n, 2), n / 2, n));
  const auto entries = support::dominant(shape, false, support::values::symmetric);
  const auto rows = sparse(support::narrowed<double>(entries)).to_rows();
  const double* const values = rows.values.data();
  const auto alone = lc::fsai_method(rows, values, {.threads = 1}).factors(rows, values, 0);
  const auto shared = lc::fsai_method(rows, values, {.threads = 3}).factors(rows, values, 0);
  CHECK((alone[0].values == shared[0].values && alone[1].values == shared[1].values));
  CHECK(alone[0].row(n / 2).size() == lc::fsai_method::longest_row);
  const auto mirror = lc::detail::transpose_rows(alone[1]);
  CHECK(mirror.columns == alone[0].columns);
  CHECK(std::ranges::equal(mirror.values, alone[0].values,
                           [](double x, double y) { return std::abs(x - y) < 1e-14; }));
}

TEST_CASE("threads change no bit of ILU(k), ILUT, SSOR or block Jacobi") {
  constexpr std::size_t n = 20'002;
  const sparse A(
      support::narrowed<double>(support::dominant(support::banded(n, n, {-70, -1, 1, 50}), false)));
  const auto check = [&](const auto& make) {
    doubles alone = support::exact_vector<double>(n);
    doubles shared = alone;
    make({.block_size = 3, .threads = 1}).apply(alone, alone);
    make({.block_size = 3, .threads = 3}).apply(shared, shared);
    CHECK((alone == shared));
  };
  check([&](const lc::factor_options& options) { return lc::iluk(A, options); });
  check([&](const lc::factor_options& options) { return lc::ilut(A, options); });
  check([&](const lc::factor_options& options) { return lc::ssor(A, options); });
  check([&](const lc::factor_options& options) { return lc::block_jacobi(A, options); });
}

TEST_CASE("each method applies in place, allocates nothing and takes new values") {
  using textbook::inverse;
  check_preconditioner([](const sparse& A) { return lc::ilut(A, {.max_fill = 99, .matching = false}); },
                       [](const dense& a) { return inverse(textbook::ilut(a, 1e-3)); });
  check_preconditioner([](const sparse& A) { return lc::ssor(A, {.block_size = 3}); },
                       [](const dense& a) { return inverse(textbook::ssor(a, 1, 3)); });
  check_preconditioner([](const sparse& A) { return lc::block_jacobi(A); },
                       [](const dense& a) { return inverse(textbook::block_diagonal(a, 4)); });
  check_preconditioner([](const sparse& A) { return lc::fsai(A); },
                       [](const dense& a) { return textbook::fsai_inverse(a); });
}

TEST_CASE("the precisions of factoring, storing and summing are separate") {
  const auto fsai_inverse = [](const dense& a) { return textbook::fsai_inverse(a); };
  check_preconditioner([](const sparse& A) { return lc::fsai<lc::mixed<float, float>>(A); }, fsai_inverse,
                       1e-9, 1e-6);
  check_preconditioner([](const sparse& A) { return lc::fsai<double, float>(A); }, fsai_inverse, 1e-9, 1e-6);
  check_preconditioner([](const sparse& A) { return lc::ssor<double, float>(A); },
                       [](const dense& a) { return textbook::inverse(textbook::ssor(a, 1)); }, 1e-9, 1e-6);
}

TEST_CASE("unsorted columns and a missing diagonal work") {
  const std::vector<int> offsets{0, 2, 3};
  const std::vector<int> columns{1, 0, 0};
  const doubles values{1, 2, 1};
  const auto A = lc::view_csr(2, 2, offsets, columns, values);
  const auto check_exact = [](const auto& M) {
    doubles z{4, 1};
    M.apply(z, z);
    CHECK((z[0] == Approx(1) && z[1] == Approx(2)));
  };
  check_exact(lc::iluk(A));
  check_exact(lc::ilut(A));
  check_exact(lc::ssor(A, {.block_size = 2}));
  check_exact(lc::block_jacobi(A));
  check_exact(lc::fsai(A));
}

TEST_CASE("a bad pivot is an error that names its row, unless the diagonal may be shifted") {
  const sparse sound = written({{1, 0, 0}, {0, 1, 0}, {0, 0, 1}});
  const sparse singular = written({{1, 0, 0}, {0, 1, 0}, {0, 0, 0}});
  const sparse spoilt = written({{1, 0, 0}, {0, 1, 0}, {0, 0, NAN}});
  const auto check = [&](const auto& make, std::string_view name) {
    check_error<lc::numeric_error>([&] { make(singular, 0); }, {name, "row 2"});
    check_error<lc::numeric_error>([&] { make(spoilt, 0); }, {"2", "not finite"});
    doubles z{1, 1, 1};
    const auto shifted = make(singular, 0.5);
    shifted.apply(z, z);
    CHECK(shifted.shift() == 0.5);
    CHECK((z[0] == Approx(1 / 1.5) && z[2] == Approx(2)));

    auto M = make(sound, 0);
    CHECK_THROWS_AS(M.update(singular), lc::numeric_error);
    CHECK_THROWS_AS(M.apply(z, z), lc::error);
    M.update(sound);
    M.apply(z, z);
    CHECK(z[2] == Approx(2));
    make(sparse(), 0).apply(doubles(), doubles());
  };
  check([](const sparse& A, double shift) { return lc::iluk(A, {.shift = shift}); }, "iluk");
  check([](const sparse& A, double shift) { return lc::ilut(A, {.shift = shift}); }, "structurally singular");
  check([](const sparse& A, double shift) { return lc::ssor(A, {.shift = shift}); }, "ssor");
  check([](const sparse& A, double shift) { return lc::block_jacobi(A, {.shift = shift}); }, "block_jacobi");
  check([](const sparse& A, double shift) { return lc::fsai(A, {.shift = shift}); }, "fsai");
  check_error<lc::numeric_error>(
      [] {
        lc::ilut(written({{1, 2}, {2, 4}}));
      },
      {"ilut", "zero pivot in row 1"});
  const sparse one_sided = written({{1, 0, 0}, {0, 1, NAN}, {0, 0, 1}});
  check_error<lc::numeric_error>([&] { lc::fsai(one_sided); }, {"fsai", "not finite in row 1"});
}

TEST_CASE("bad options are refused by name") {
  const sparse A = written({{1}});
  check_error([&] { lc::ssor(A, {.relaxation = 2}); }, {"relaxation is 2"});
  check_error([&] { lc::block_jacobi(A, {.block_size = 999}); }, {"block size is 999"});
  check_error([&] { lc::ilut(A, {.drop_tolerance = -1}); }, {"drop_tolerance is -1"});
  check_error([&] { lc::ilut(A, {.max_fill = NAN}); }, {"max_fill"});
  check_error([&] { lc::ilut(A, {.pivot_threshold = 2}); }, {"pivot_threshold is 2"});
  check_error([&] { lc::fsai(A, {.shift = -1}); }, {"shift is -1"});
}
