#include <catch2/catch.hpp>

#include <lacuna/mpi/ghost_exchange.hpp>

#include "mpi/ranks.hpp"
#include "support/allocations.hpp"
#include "support/own_number.hpp"

namespace lc = lacuna;
using ranks::check_error;
using ranks::world;
using support::wide;
using support::wide_vector;

namespace {

using doubles = std::vector<double>;

lc::distributed_vector<double> counting(const lc::partition& owners) {
  lc::distributed_vector<double> x(owners);
  x.generate([](std::size_t i) { return static_cast<double>(i); });
  return x;
}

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

TEST_CASE("a sub-vector is a view that kernels take") {
  auto x = counting(ranks::uneven(11, 1));
  CHECK(lc::norm1(std::as_const(x).sub({3, 7})) == 3 + 4 + 5 + 6);
  CHECK(lc::norm1(x.sub({11, 11})) == 0);
  const lc::distributed_vector<double> copy(x.sub({8, 11}));
  lc::axpy(-2.0, copy, x.sub({8, 11}));
  lc::fill(x.sub({0, 2}), 7);
  CHECK(ranks::collected(copy) == doubles{8, 9, 10});
  CHECK(ranks::collected(x) == doubles{7, 7, 2, 3, 4, 5, 6, 7, -8, -9, -10});
  check_error([&] { (void)x.sub({4, 12}); }, {"[4, 12) are out of range for length 11"});
}

TEST_CASE("any rank reads, adds to and sets any elements") {
  auto x = counting(ranks::uneven(9, 0));
  const auto rank = static_cast<double>(ranks::rank());
  const auto size = static_cast<double>(ranks::size());
  CHECK(x.values_at({8, ranks::rank(), 0, 8}) == doubles{8, rank, 0, 8});
  x.add({0, 8, 0}, {1, 2, 3});
  x.insert({4}, {rank});
  CHECK(ranks::collected(x) == doubles{4 * size, 1, 2, 3, size - 1, 5, 6, 7, 8 + 2 * size});
  check_error([&] { (void)x.values_at({ranks::is_last() ? -1 : 0}); }, {"index -1 is out of range"});
  check_error([&] { x.add({1, 2}, doubles(ranks::is_last() ? 1 : 2)); }, {"2 indices were given 1 values"});
}

TEST_CASE("vectors are redistributed and swapped") {
  auto x = counting(ranks::uneven(9, 0));
  auto y = x.redistributed(ranks::uneven(9, 1));
  lc::fill(x, -1);
  swap(x, y);
  CHECK(x.space() == ranks::uneven(9, 1));
  CHECK(ranks::collected(x) == doubles{0, 1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(ranks::collected(y) == doubles(9, -1));
  check_error([&] { (void)x.redistributed(ranks::uneven(8, 1)); }, {"9 indices by a partition of 8"});
}

TEST_CASE("ranks that pass different partitions all get an error") {
  auto x = counting(lc::partition::even(world(), 9));
  check_error([&] { (void)x.space().all_on(ranks::size()); }, {"there is no rank"});
  if (ranks::size() == 1) return;

  auto odd = counting(x.space().all_on(ranks::rank()));
  check_error([&] { (void)x.redistributed(odd.space()); }, {"disagree on how the elements are split"});
  check_error([&] { (void)odd.gather(); }, {"disagree"});
  check_error([&] { (void)odd.values_at({8}); }, {"disagree"});
  check_error([&] { odd.add({8}, doubles{1}); }, {"disagree"});
  check_error([&] { lc::ghost_exchange<double>(odd.space(), {8}); }, {"disagree"});
}

TEST_CASE("ranks send their parts round a ring, however long") {
  const std::size_t next = (ranks::rank() + 1) % ranks::size();
  const std::size_t previous = (ranks::rank() + ranks::size() - 1) % ranks::size();
  for (const std::size_t length : {0U, 300'000U}) {
    const auto x = counting(lc::partition::from_local_size(world(), length));
    lc::distributed_vector<double> y(x.space());
    const auto sent = x.send(next);
    y.receive(previous);
    CHECK(std::ranges::equal(y.local(), std::views::iota(previous * length, (previous + 1) * length), {}, {},
                             [](std::size_t i) { return static_cast<double>(i); }));
  }
  const doubles three{1, 2, 3};
  const auto sent = lc::mpi::send(world(), three, next);
  check_error([&] { counting(lc::partition::from_local_size(world(), 2)).receive(previous); },
              {"sent 3 elements"});
}

TEST_CASE("ghosts come from their owners, and sum back into them") {
  auto x = counting(ranks::uneven(12, 1));
  const auto size = static_cast<double>(ranks::size());
  lc::ghost_exchange<double> some(x.space(), {11, 0, 5, 11, ranks::rank()});
  bool ran = false;
  const std::span<double> values = some.update(x, [&] { ran = true; });
  CHECK(ran);
  CHECK(std::ranges::equal(values, doubles{11, 0, 5, 11, static_cast<double>(ranks::rank())}));
  std::ranges::copy(doubles{1, 2, 3, 4, 0}, values.begin());
  some.add_to(x);
  CHECK(ranks::collected(x) == doubles{2 * size, 1, 2, 3, 4, 5 + 3 * size, 6, 7, 8, 9, 10, 11 + 5 * size});
  check_error([&] { lc::ghost_exchange<double>(x.space(), {ranks::is_last() ? 12 : 0}); },
              {"index 12 is out of range"});
}

TEST_CASE("ghost sums that round go in rank order") {
  lc::distributed_vector<double> x(lc::partition::even(world(), 1).all_on(0));
  lc::ghost_exchange<double> first(x.space(), {0});
  const auto share_of = [](std::size_t rank) { return rank == 1 ? 0x1p53 : 1.0; };
  first.update(x)[0] = ranks::rank() == 0 ? 0 : share_of(ranks::rank());
  first.add_to(x);
  double expected = 0;
  for (std::size_t rank = 1; rank < ranks::size(); ++rank) expected += share_of(rank);
  CHECK(ranks::collected(x) == doubles{expected});
}

TEST_CASE("narrow ghosts round to their type at any scale, in fewer bytes") {
  lc::distributed_vector<double> x(lc::partition::from_local_size(world(), 100));
  const std::size_t first = (x.first() + 100) % x.size();
  lc::ghost_exchange<double, lc::comm::narrow<lc::half>> next(x.space(),
                                                              std::views::iota(first, first + 100));
  for (const double scale : {1e-300, 1.0, 1e300}) {
    x.generate([&](std::size_t i) { return i % 100 == 0 ? HUGE_VAL : scale * (1 + 0x1p-10 + 0x1p-30); });
    const std::size_t before = world().counters().bytes;
    const auto values = next.update(x);
    CHECK(values[0] == HUGE_VAL);
    CHECK(values[1] / scale == Approx(1).epsilon(0x1p-9));
    if (ranks::size() == 1) continue;
    CHECK(world().counters().bytes - before == 101 * sizeof(lc::half));
    CHECK((scale != 1 || values[1] == 1 + 0x1p-10));
  }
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
