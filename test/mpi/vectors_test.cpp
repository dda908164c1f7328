#include <catch2/catch.hpp>

#include "mpi/ranks.hpp"
#include "support/allocations.hpp"
#include "support/own_number.hpp"

namespace lc = lacuna;
using ranks::check_error;
using ranks::world;
using support::wide;
using support::wide_vector;

namespace {

struct answers {
  wide_vector combined;
  wide dot;
  std::array<wide, 3> norms;
  std::size_t allocations;
};

template <class T>
answers kernels_in(const wide_vector& left, const wide_vector& right) {
  const auto owners = lc::partition::even(world(), left.size());
  const auto x = ranks::spread(owners, support::narrowed<T>(left));
  auto y = ranks::spread(owners, support::narrowed<T>(right));
  answers out{{}, support::widened(lc::dot(x, y)), {}, support::allocations()};
  out.norms = {support::widened(lc::norm1(x)), support::widened(lc::norm2(x)),
               support::widened(lc::norm_inf(x))};
  lc::axpby(T(2), x, T(-1), y);
  out.allocations = support::allocations() - out.allocations;
  out.combined = support::widened(ranks::collected(y));
  return out;
}

void check_kernels(const char* name, answers (*run)(const wide_vector&, const wide_vector&), bool complex) {
  for (const std::size_t n : {0U, 2U, 101U}) {
    CAPTURE(name, n);
    const wide_vector x = support::right_hand_side(n, complex, 1);
    wide_vector y = support::right_hand_side(n, complex, 2);
    const answers got = run(x, y);
    wide dot = 0;
    std::array<long double, 3> norms{};
    for (std::size_t i = 0; i < n; ++i) {
      dot += std::conj(x[i]) * y[i];
      norms = {norms[0] + std::abs(x[i]), std::hypot(norms[1], std::abs(x[i])),
               std::max(norms[2], std::abs(x[i]))};
      y[i] = 2.0L * x[i] - y[i];
    }
    CHECK(support::relative_distance(got.combined, y) == 0);
    CHECK((got.dot == dot));
    for (std::size_t k = 0; k < 3; ++k) CHECK(got.norms[k].real() == Approx(norms[k]));
    CHECK(got.allocations == 0);
  }
}

}  // namespace

TEST_CASE("vector kernels reduce over all ranks") {
  check_kernels("double", kernels_in<double>, false);
  check_kernels("complex float", kernels_in<std::complex<float>>, true);
  check_kernels("a user's", kernels_in<support::own_number>, false);
}

TEST_CASE("norms survive extreme sizes, and show a NaN on one rank to all") {
  lc::distributed_vector<double> x(lc::partition::even(world(), 4));
  for (const double size : {1e-200, 1e200}) {
    lc::fill(x, size);
    CHECK(lc::norm2(x) / size == Approx(2));
  }
  x.generate([](std::size_t i) { return i == 1 ? NAN : 1.0F; });
  CHECK(std::isnan(lc::norm_inf(x)));
  CHECK(std::isnan(lc::norm2(x)));
}

TEST_CASE("scatter and gather work from any root, and their errors reach all ranks") {
  const auto owners =
      lc::partition::from_local_size(world(), ranks::rank() == 1 ? 0 : 30'000 + ranks::rank());
  const auto whole = support::exact_vector<double>(owners.global_size());
  for (std::size_t root = 0; root < ranks::size(); ++root) {
    const std::vector<double> at_root = root == ranks::rank() ? whole : std::vector<double>{};
    lc::distributed_vector<double> x(owners);
    x.scatter(at_root, root);
    CHECK(std::ranges::equal(x.local(), std::span(whole).subspan(x.first(), owners.size())));
    CHECK((x.gather(root) == at_root));
  }
  lc::distributed_vector<double> x(owners);
  check_error([&] { x.scatter(std::span(whole).first(3)); }, {"cannot scatter 3 values"});
  check_error([&] { (void)x.gather(ranks::size()); }, {"there is no rank"});
  if (ranks::size() > 1) check_error([&] { (void)x.gather(ranks::rank()); }, {"disagree on the root"});
}

TEST_CASE("agree throws the lowest failing rank's error everywhere, and keeps its type") {
  const auto on_last = [](auto error) {
    world().agree([&] {
      if (ranks::is_last()) throw decltype(error)(error);
    });
  };
  const std::string finder =
      ranks::size() == 1 ? "" : lc::detail::text(" (found by rank ", ranks::size() - 1, ")");
  check_error<lc::file_error>([&] { on_last(lc::file_error("no file")); }, {"no file" + finder});
  check_error<lc::limit_error>([&] { on_last(std::bad_alloc()); }, {"out of memory"});
  check_error<lc::error>([&] { on_last(std::logic_error("a user's own")); }, {"a user's own"});
  check_error([] { world().agree([] { lc::detail::fail<lc::argument_error>("from ", ranks::rank()); }); },
              {"from 0"});
}
