#include <random>

#include <catch2/catch.hpp>

#include <lacuna/ordering/matching.hpp>
#include <lacuna/ordering/multicolour.hpp>

#include "support/dense_reference.hpp"
#include "support/messages.hpp"
#include "support/systems.hpp"

namespace lc = lacuna;
using support::check_error;
using dense = support::dense_reference<double>;
using sparse = lc::matrix<lc::csr>;
using indices = std::vector<lc::local_index>;
using doubles = std::vector<double>;

namespace {

sparse matrix_of(const lc::triplets<double>& entries) {
  return sparse(support::rows_of<double>(entries));
}

/// About `share` of the places are stored, a few as zeros. The others are up to 2^`spread` either way from 1.
lc::triplets<double> wild(std::size_t rows, std::size_t cols, double share, double spread,
                          std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return static_cast<double>(random() >> 11U) * 0x1p-53; };
  lc::triplets<double> out(rows, cols);
  for (std::size_t k = 0; k < rows * cols; ++k) {
    if (uniform() >= share) continue;
    const double size = std::exp2(spread * (2 * uniform() - 1));
    out.add(k / cols, k % cols, uniform() < 0.1 ? 0 : std::copysign(size, uniform() - 0.5));
  }
  return out;
}

double diagonal_product(const dense& a, const indices& order) {
  double product = 1;
  for (std::size_t i = 0; i < a.rows; ++i) product *= std::abs(a(i, order[i]));
  return product;
}

double best_product(const dense& a) {
  indices order(a.rows);
  std::iota(order.begin(), order.end(), 0);
  double best = 0;
  do {
    best = std::max(best, diagonal_product(a, order));
  } while (std::ranges::next_permutation(order).found);
  return best;
}

doubles largest_in_rows(const dense& a) {
  doubles out(a.rows);
  for (std::size_t k = 0; k < a.elements.size(); ++k)
    out[k / a.cols] = std::max(out[k / a.cols], std::abs(a.elements[k]));
  return out;
}

bool are_near_one_or_zero(const doubles& sizes) {
  return std::ranges::all_of(sizes, [](double size) { return size == 0 || (size >= 0.5 && size < 2); });
}

/// A diagonal of ones with nothing larger beside it proves that no order has a larger product.
void check_dual_scales(const sparse& A, const lc::matching& found) {
  const dense B(reordered(A, found).to_rows());
  CHECK(found.has_dual_scales);
  for (std::size_t i = 0; i < B.rows; ++i) CHECK(std::abs(B(i, i)) == Approx(1).epsilon(1e-10));
  CHECK(std::ranges::max(largest_in_rows(B)) < 1 + 1e-10);
}

}  // namespace

TEST_CASE("a reordering permutes and scales a matrix and its vectors") {
  const sparse A = matrix_of(support::written({{1, 2, 0}, {0, 3, 4}}));
  const lc::reordering t(lc::scaled_order({1, 0}, {10, 1}), lc::scaled_order({2, 0, 1}, {1, 2, 4}));
  const sparse B = reordered(A, t);
  CHECK(dense(B.to_rows()).elements == doubles{16, 0, 6, 0, 10, 40});
  CHECK(B.to_rows().columns == lc::buffer<lc::local_index>{0, 2, 1, 2});

  const doubles x{1, 2, 3};
  doubles y(3);
  doubles c(2);
  doubles back(3);
  t.reorder_solution(x, y);
  t.reorder_right_side(dense(A.to_rows()) * x, c);
  t.restore_solution(y, back);
  CHECK(dense(B.to_rows()) * y == c);
  CHECK(back == x);

  const lc::reordering next(lc::scaled_order({}, {3, 5}), lc::scaled_order({0, 2, 1}, {7, 1, 2}));
  CHECK(dense(reordered(A, t.then(next)).to_rows()) == dense(reordered(B, next).to_rows()));

  check_error([] { lc::scaled_order({0, 0}); }, {"no permutation", "0 appears twice"});
  check_error([] { lc::scaled_order({0, 2}); }, {"2 is out of range"});
  check_error([] { lc::scaled_order({0, 1}, {1}); }, {"length 2", "1 scales"});
  check_error([] { lc::scaled_order({0, 1}, {1, 0}); }, {"scale 1 is 0"});
  check_error([&] { (void)reordered(A, lc::reordering(indices{1, 0})); }, {"2 x 2", "2 x 3"});
  check_error([&] { (void)t.then(lc::reordering(indices{0})); }, {"length 1", "length 2"});
  check_error([&] { t.restore_solution(y, y); }, {"same vector"});
  check_error([&] { t.restore_solution(c, y); }, {"length 2", "length 3"});
}

TEST_CASE("no entry couples two rows of one colour") {
  const auto entries = support::with_values<double>(support::scattered(200, 200, 4));
  const sparse A = matrix_of(entries);
  const lc::colouring found = lc::multicolour(A.to_rows());
  const auto colour = [&](std::size_t k) { return std::ranges::upper_bound(found.starts, k); };
  reordered(A, lc::reordering(found.order)).for_each_entry([&](std::size_t i, std::size_t j, double) {
    CHECK((i == j || colour(i) != colour(j)));
  });
  CHECK(found.starts.back() == 200);

  const auto chain = support::with_values<double>(support::banded(5, 5, {0, 1}));
  const lc::colouring red_black = lc::multicolour(support::rows_of<double>(chain));
  CHECK(red_black.order == indices{0, 2, 4, 1, 3});
  CHECK(red_black.starts == std::vector<std::size_t>{0, 3, 5});
  CHECK(lc::multicolour(lc::sparsity{}).colours() == 0);
}

TEST_CASE("equilibration brings every row and column near 1, and rounds nothing") {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const sparse A = matrix_of(wild(15, 20, 0.15, seed < 10 ? 30 : 250, seed));
    const lc::reordering t = equilibrate(A);
    const dense B(reordered(A, t).to_rows());
    CHECK(are_near_one_or_zero(largest_in_rows(B)));
    CHECK(are_near_one_or_zero(largest_in_rows(B.transposed())));
    A.for_each_entry([&](std::size_t i, std::size_t j, double value) {
      int exponent = 0;
      CHECK(std::frexp(B(i, j), &exponent) == std::frexp(value, &exponent));
    });

    const sparse S = matrix_of(wild(15, 15, 0.2, 30, seed));
    const lc::reordering both = equilibrate_symmetric(S);
    CHECK(both.rows.scale() == both.cols.scale());
    const dense C(reordered(S, both).to_rows());
    doubles largest = largest_in_rows(C);
    std::ranges::transform(largest, largest_in_rows(C.transposed()), largest.begin(), std::ranges::max);
    CHECK(are_near_one_or_zero(largest));
  }
  const sparse broken = matrix_of(support::written({{1, 0}, {NAN, 1}}));
  check_error<lc::numeric_error>([&] { (void)equilibrate(broken); }, {"entry (1, 0) is not finite"});
  check_error<lc::numeric_error>([&] { (void)maximum_product_matching(broken); }, {"entry (1, 0)"});
}

TEST_CASE("the matching has the largest product of all permutations, or finds that there is none") {
  std::size_t singular = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const std::size_t size = 1 + seed % 7;
    const auto entries = wild(size, size, 0.55, seed % 5 == 0 ? 0 : 8, seed);
    const sparse A = matrix_of(entries);
    const double best = best_product(dense(entries));
    if (best == 0) {
      check_error<lc::numeric_error>([&] { (void)maximum_product_matching(A); }, {"structurally singular"});
      ++singular;
      continue;
    }
    const lc::matching found = maximum_product_matching(A);
    CHECK(diagonal_product(dense(entries), found.cols.order()) / best == Approx(1).epsilon(1e-12));
    check_dual_scales(A, found);
  }
  CHECK((singular > 50 && singular < 250));
  const sparse large = matrix_of(wild(300, 300, 0.04, 20, 1));
  check_dual_scales(large, maximum_product_matching(large));
}

TEST_CASE("the matching names what makes a matrix structurally singular") {
  const auto says = [](const lc::triplets<double>& entries, std::string_view cause) {
    check_error<lc::numeric_error>([&] { (void)maximum_product_matching(matrix_of(entries)); }, {cause});
  };
  says(support::written({{1, 1}, {0, 0}}), "row 1 has no non-zero entry");
  says(support::written({{0, 1}, {0, 1}}), "column 0 has no non-zero entry");
  says(support::written({{1, 0, 0}, {1, 1, 1}, {2, 0, 0}}),
       "row 2 is one of 2 rows whose non-zero entries lie in only 1 column");
  check_error([] { (void)maximum_product_matching(matrix_of({2, 3})); }, {"square", "2 x 3"});
  CHECK(maximum_product_matching(sparse()).cols.size() == 0);
}

TEST_CASE("the matching keeps a diagonal that ties, and equilibrates where its duals would overflow") {
  CHECK(maximum_product_matching(matrix_of(support::written({{1, 1}, {1, -1}}))).cols.order() ==
        indices{0, 1});
  lc::triplets<double> steep(40, 40);
  for (std::size_t i = 0; i < 40; ++i) {
    steep.add(i, i, 1);
    if (i < 39) steep.add(i, i + 1, 1e30);
  }
  const lc::matching found = maximum_product_matching(matrix_of(steep));
  CHECK_FALSE(found.has_dual_scales);
  CHECK(std::ranges::is_sorted(found.cols.order()));
  CHECK(are_near_one_or_zero(largest_in_rows(dense(reordered(matrix_of(steep), found).to_rows()))));
}

TEST_CASE("the matching weighs complex entries by magnitude") {
  using complex = std::complex<float>;
  const auto entries =
      support::listed<complex>(2, 2, {{0, 0, 2}, {0, 1, {0, 5}}, {1, 0, {0, -1}}, {1, 1, 2}});
  const lc::matrix<lc::csr, complex> A(support::rows_of<complex>(entries));
  const lc::matching found = maximum_product_matching(A);
  CHECK(found.cols.order() == indices{1, 0});
  CHECK(reordered(A, found).at(0, 0).imag() == Approx(1));
}
