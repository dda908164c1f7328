// Faults that the sanitizers must report, although the tests replace operator new. .ci/matrix runs them.
#include <climits>

#include <catch2/catch.hpp>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/pack.hpp>
#include <lacuna/core/threads.hpp>

#include "support/allocations.hpp"

namespace lc = lacuna;

// Each case has the name that the report gives its fault.
// NOLINTBEGIN(clang-analyzer-*)
TEST_CASE("heap-buffer-overflow") {
  const std::size_t before = support::allocations();
  const lc::buffer<double> seven(7, 1.0);
  REQUIRE(support::allocations() > before);
  CHECK(lc::pack<double, 8>::load(seven.data()).sum() != 0);
}

TEST_CASE("heap-use-after-free") {
  lc::buffer<double> values(8, 1.0);
  const double* const first = values.data();
  values.resize(1000);
  CHECK(*first != 0);
}

TEST_CASE("detected memory leaks") {
  lc::detail::for_each_part(2, [](std::size_t part) {
    for (int k = 0; k < 100; ++k) *new std::size_t = part;
  });
}

TEST_CASE("signed integer overflow") {
  const lc::buffer<int> most(1, INT_MAX);
  CHECK(most[0] + 1 != 0);
}

TEST_CASE("data race") {
  lc::buffer<double> sum(1, 0.0);
  lc::detail::for_each_part(2, [&](std::size_t /*part*/) {
    for (int k = 0; k < 100'000; ++k) sum[0] += 1;
  });
  CHECK(sum[0] > 0);
}
// NOLINTEND(clang-analyzer-*)
