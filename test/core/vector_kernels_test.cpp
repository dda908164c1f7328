#include <catch2/catch.hpp>

#include <lacuna/core/vector_kernels.hpp>

#include "support/allocations.hpp"
#include "support/messages.hpp"
#include "support/own_number.hpp"
#include "support/random_matrices.hpp"

namespace {

namespace lc = lacuna;
using reals = std::vector<double>;

/// A vector that says how many threads work on it.
template <class T>
struct threaded {
  std::vector<T> elements;
  std::size_t threads;

  [[nodiscard]] lc::serial_space space() const { return {elements.size(), threads}; }
  [[nodiscard]] std::span<T> local() { return elements; }
  [[nodiscard]] std::span<const T> local() const { return elements; }
};

/// The names of the kernels that differ from plain loops.
template <class T>
std::string wrong_kernels(std::size_t size, std::size_t threads) {
  using real = lc::real_t<T>;
  using std::abs;
  const threaded<T> x{support::exact_vector<T>(size, 1), threads};
  threaded<T> y{support::exact_vector<T>(size, 2), threads};
  const T alpha = support::exact_value<T>(1, 3);
  const T beta = support::exact_value<T>(2, 3);
  std::string wrong;

  T dot(0);
  double sum = 0;
  double squares = 0;
  real most(0);
  std::vector<T> expected = y.elements;
  for (std::size_t i = 0; i < size; ++i) {
    const T& element = x.elements[i];
    if constexpr (lc::complex_number<T>) {
      dot += std::conj(element) * y.elements[i];
    } else {
      dot += element * y.elements[i];
    }
    const auto magnitude = static_cast<double>(abs(element));
    sum += magnitude;
    squares += magnitude * magnitude;
    most = std::max(most, abs(element));
    expected[i] = beta * (alpha * element + beta * expected[i] + alpha * element);
  }
  const auto near = [](const real& found, double exact) {
    return abs(static_cast<double>(found) - exact) <= (sizeof(real) == 4 ? 1e-4 : 1e-12) * exact;
  };
  const std::size_t before = support::allocations();
  if (lc::dot(x, y) != dot) wrong += " dot";
  if (!near(lc::norm1(x), sum)) wrong += " norm1";
  if (!near(lc::norm2(x), std::sqrt(squares))) wrong += " norm2";
  if (lc::norm_inf(x) != most) wrong += " norm_inf";
  lc::axpby(alpha, x, beta, y);
  lc::axpy(alpha, x, y);
  lc::scale(beta, y);
  if (y.elements != expected) wrong += " axpby, axpy or scale";
  lc::fill(y, alpha);
  if (std::ranges::count(y.elements, alpha) != std::ssize(y.elements)) wrong += " fill";
  if (support::allocations() != before) wrong += " allocation";
  return wrong;
}

/// Every operation of a pack against the same on single numbers.
template <class T, std::size_t N>
bool pack_is_right() {
  using pack = lc::pack<T, N>;
  const std::vector<T> a = support::exact_vector<T>(N, 1);
  const std::vector<T> b = support::exact_vector<T>(N, 2);
  std::array<std::uint16_t, N> backwards{};
  std::iota(backwards.rbegin(), backwards.rend(), std::uint16_t{0});
  const pack p = pack::load(a.data());
  const pack result = pack{} + p.conjugate() * pack::gather(b.data(), backwards.data()) - b[0] * p;
  std::vector<T> found(N + 1, T(7));
  result.store(found.data());

  std::vector<T> expected(N + 1, T(7));
  for (std::size_t k = 0; k < N; ++k) expected[k] = lc::detail::conjugate(a[k]) * b[N - 1 - k] - b[0] * a[k];
  return found == expected && result.sum() == std::accumulate(expected.begin(), expected.end() - 1, T(0));
}

template <class T>
bool packs_are_right() {
  return pack_is_right<T, 1>() && pack_is_right<T, 7>() && pack_is_right<T, 24>();
}

}  // namespace

TEST_CASE("packs compute what single numbers do") {
  CHECK(packs_are_right<float>());
  CHECK(packs_are_right<double>());
  CHECK(packs_are_right<std::complex<float>>());
  CHECK(packs_are_right<std::complex<double>>());
}

TEST_CASE("vector kernels match plain loops, at every remainder and on 1 to 3 threads") {
  const auto check = [](std::size_t size, std::size_t threads) {
    CAPTURE(size, threads);
    CHECK_THAT(wrong_kernels<float>(size, threads), Catch::Equals(""));
    CHECK_THAT(wrong_kernels<double>(size, threads), Catch::Equals(""));
    CHECK_THAT(wrong_kernels<std::complex<double>>(size, threads), Catch::Equals(""));
    CHECK_THAT(wrong_kernels<support::own_number>(size, threads), Catch::Equals(""));
  };
  for (std::size_t size = 0; size <= 130; ++size) check(size, 1);
  for (std::size_t threads = 1; threads <= 3; ++threads) check(40'003, threads);
}

TEST_CASE("norms hold where squares overflow or underflow, and pass NaN on") {
  for (const double unit : {1e-200, 1e200, 1e-160, 0x1p-1070}) {
    CAPTURE(unit);
    CHECK(lc::norm2(reals{3 * unit, 0, -4 * unit}) / unit == Approx(5).epsilon(1e-15));
    CHECK(lc::norm2(threaded<double>{reals(40'000, unit), 3}) / unit == Approx(200).epsilon(1e-15));
    CHECK(lc::norm2(std::vector{std::complex(3 * unit, 4 * unit)}) / unit == Approx(5).epsilon(1e-15));
  }
  CHECK(lc::norm2(reals(9)) == 0);
  CHECK(lc::norm2(reals{1, -HUGE_VAL}) == HUGE_VAL);
  for (const std::size_t place : {0U, 20'000U, 39'999U}) {
    threaded<double> x{reals(40'000, 1), 3};
    x.elements[place] = NAN;
    CHECK((std::isnan(lc::norm1(x)) && std::isnan(lc::norm2(x)) && std::isnan(lc::norm_inf(x))));
  }
}

TEST_CASE("a dot product has the same bits each time") {
  threaded<double> x{support::exact_vector<double>(50'000), 3};
  lc::scale(1.0 / 3, x);
  const double first = lc::dot(x, x);
  for (int repeat = 0; repeat < 20; ++repeat) CHECK(lc::dot(x, x) == first);
}

TEST_CASE("axpby with beta = 0 overwrites NaN, and lengths must agree") {
  reals y(37, NAN);
  lc::axpby(2, reals(37, 3), 0, y);
  CHECK(y == reals(37, 6));
  support::check_error([&] { lc::axpy(1, reals(3), y); }, {"y has length 37", "length 3"});
  support::check_error([&] { lc::dot(reals(3), y); }, {"y has length 37", "length 3"});
}
