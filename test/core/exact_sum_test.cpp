#include <catch2/catch.hpp>
#include <random>

#include <lacuna/core/vector_kernels.hpp>

namespace lc = lacuna;

namespace {

template <class T>
T exact_total(const std::vector<T>& terms) {
  return lc::dot<lc::reduce::reproducible>(std::vector<T>(terms.size(), T(1)), terms);
}

/// Terms over the type's whole range that cancel, shuffled round `rest`.
template <class T>
void check_cancels(T rest) {
  using limits = std::numeric_limits<T>;
  std::mt19937_64 random(1);
  std::vector<T> terms{rest, limits::max(), -limits::max()};
  for (int k = 0; k < 3000; ++k) {
    const int exponent =
        std::uniform_int_distribution(limits::min_exponent - 20, limits::max_exponent - 1)(random);
    terms.push_back(std::ldexp(std::generate_canonical<T, 64>(random), exponent));
    terms.push_back(-terms.back());
  }
  std::ranges::shuffle(terms, random);
  CHECK(exact_total(terms) == rest);
}

}  // namespace

TEST_CASE("reproducible sums lose nothing to cancellation") {
  check_cancels(0.1F);
  check_cancels(-0.1);
  check_cancels(std::numeric_limits<double>::denorm_min());
  check_cancels(0.1L);
}

TEST_CASE("reproducible sums match integer arithmetic") {
  std::mt19937_64 random(2);
  for (const std::size_t n : {0U, 1U, 33U, 1024U, 40'001U}) {
    std::vector<double> terms(n);
    std::int64_t total = 0;
    for (double& term : terms) {
      const auto value = static_cast<std::int64_t>(random()) >> (17 + random() % 40);
      total += value;
      term = std::ldexp(static_cast<double>(value), -70);
    }
    CHECK(exact_total(terms) == std::ldexp(static_cast<double>(total), -70));
  }
}

TEST_CASE("reproducible sums keep infinities and NaN, and norms their range") {
  CHECK(exact_total<double>({1, HUGE_VAL, HUGE_VAL}) == HUGE_VAL);
  CHECK(exact_total<double>({1, -HUGE_VAL}) == -HUGE_VAL);
  CHECK(exact_total<double>({1e308, 1e308}) == HUGE_VAL);
  CHECK(std::isnan(exact_total<double>({HUGE_VAL, -HUGE_VAL})));
  CHECK(std::isnan(exact_total<double>({0, NAN})));
  CHECK(lc::norm2<lc::reduce::reproducible>(std::vector(4, 1e200)) == 2e200);
  CHECK(lc::norm2<lc::reduce::reproducible>(std::vector(4, 1e-200)) == 2e-200);
}
