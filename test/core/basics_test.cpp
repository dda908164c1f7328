// Indices, messages, buffers, threads and the operator seam.

#include <catch2/catch.hpp>
#include <random>

#include <lacuna/core/buffer.hpp>
#include <lacuna/core/index_set.hpp>
#include <lacuna/core/linear_operator.hpp>
#include <lacuna/core/threads.hpp>

#include "support/messages.hpp"
#include "support/own_number.hpp"

namespace {

namespace lc = lacuna;
using support::check_error;
using reals = std::vector<double>;

static_assert(lc::number<float> && lc::number<std::complex<double>> && lc::number<support::own_number>);
static_assert(!lc::number<int> && !lc::number<lc::half> && !lc::number<std::string>);
static_assert(lc::output_vector_of<std::span<double>, double> && !lc::output_vector_of<const reals, double>);

/// A user's 2 x 3 operator: the differences of neighbours.
struct differences {
  using value_type = double;

  [[nodiscard]] static lc::serial_space domain_space() { return {3, 1}; }
  [[nodiscard]] static lc::serial_space range_space() { return {2, 1}; }

  static void apply(const lc::product<double>& p, lc::chunk_hook done) {
    for (std::size_t i = 0; i < 2; ++i) p.set(i, p.x()[i + 1] - p.x()[i]);
    if (done) done(0, {0, 2});
  }

  static void apply_transposed(const lc::product<double>& p, bool /*conjugated*/) {
    p.clear({0, 3});
    for (std::size_t i = 0; i < 2; ++i) {
      p.add(i, -p.x()[i]);
      p.add(i + 1, p.x()[i]);
    }
  }
};

}  // namespace

TEST_CASE("an even split gives the first parts one more") {
  CHECK((lc::even_part(7, 3, 0) == lc::index_range{0, 3}));
  CHECK((lc::even_part(7, 3, 1) == lc::index_range{3, 5}));
  CHECK((lc::even_part(7, 3, 2) == lc::index_range{5, 7}));
  CHECK(lc::even_part(2, 5, 4).empty());
  CHECK((lc::intersection({2, 9}, {5, 20}) == lc::index_range{5, 9}));
  CHECK(lc::intersection({2, 4}, {6, 9}).empty());
}

TEST_CASE("messages join words and numbers") {
  CHECK(lc::detail::text("row ", -3, " of ", SIZE_MAX, " is ", 1.23456e-300) ==
        "row -3 of 18446744073709551615 is 1.235e-300");
  CHECK_THAT(lc::build_info(), Catch::StartsWith(std::string("lacuna ") + lc::version));
}

TEST_CASE("buffers start on a cache line, and refuse more than the machine has") {
  const lc::buffer<char> zeros(3, 0);
  CHECK(reinterpret_cast<std::uintptr_t>(zeros.data()) % 64 == 0);
  CHECK(lc::buffer<std::string>(2)[1].empty());
  check_error<lc::limit_error>([] { lc::buffer<double>(std::size_t{1} << 50U); }, {"needs", "GB of memory"});
}

TEST_CASE("threads cover each index once, and the lowest part's error reaches the caller") {
  std::vector<int> visits(10);
  lc::detail::for_each_share(visits.size(), 3, [&](std::size_t, lc::index_range share) {
    for (std::size_t i = share.first; i < share.last; ++i) ++visits[i];
  });
  CHECK(visits == std::vector(10, 1));
  const auto fail_after_first = [](std::size_t part) {
    if (part != 0) lc::detail::fail<lc::numeric_error>("part ", part);
  };
  check_error<lc::numeric_error>([&] { lc::detail::for_each_part(3, fail_after_first); }, {"part 1"});
  CHECK(lc::thread_count(100'000) == (LACUNA_WITH_OPENMP != 0 ? lc::max_threads : 1));
}

TEST_CASE("a user's operator works with every checked product") {
  const differences a;
  reals x{1, 4, 9};
  reals y(2, NAN);
  lc::multiply(a, x, y);
  CHECK(y == reals{3, 5});
  lc::multiply(2, a, x, -1, y);
  CHECK(y == reals{3, 5});
  lc::multiply_add(a, x, reals{10, 20}, y);
  CHECK(y == reals{13, 25});
  lc::multiply_add(a, x, y, y);
  CHECK(y == reals{16, 30});
  lc::multiply(-1, lc::transposed(a), y, 1, x);
  CHECK(x == reals{17, 18, -21});

  const std::span<double> all = x;
  check_error([&] { lc::multiply(a, x, all.last(2)); }, {"x and y", "overlap"});
  check_error([&] { lc::multiply_add(a, reals(3), all.first(2), all.last(2)); }, {"b and y", "overlap"});
  check_error([&] { lc::multiply_add(a, x, reals(3), y); }, {"b has length 3", "length 2"});
}

TEST_CASE("an index set numbers its distinct indices in order") {
  std::mt19937_64 random(3);
  for (const std::size_t spread : {std::size_t{1}, std::size_t{3}, std::size_t{1000}, SIZE_MAX}) {
    for (const std::size_t count : {0U, 1U, 2U, 500U}) {
      std::vector<std::size_t> all(count);
      for (std::size_t& index : all) index = random() % spread;
      const lc::detail::index_set set(count, [&](std::size_t k) { return all[k]; });
      std::ranges::sort(all);
      all.erase(std::unique(all.begin(), all.end()), all.end());
      CHECK(std::ranges::equal(set.all(), all));
      CHECK(std::ranges::all_of(all, [&](std::size_t index) {
        return set[set.place_of(index)] == index && set.place_of(index + 1) == set.place_of(index) + 1 &&
               set.contains(index + 1) == std::ranges::binary_search(all, index + 1);
      }));
    }
  }
}
