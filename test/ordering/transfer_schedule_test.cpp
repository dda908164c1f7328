#include <catch2/catch.hpp>
#include <random>
#include <sstream>

#include <lacuna/io/schedule_text.hpp>
#include <lacuna/ordering/transfer_times.hpp>

#include "support/messages.hpp"

namespace lc = lacuna;
using support::check_error;

namespace {

using costs = std::vector<std::vector<double>>;

lc::transfer_schedule read(const std::string& text) {
  std::istringstream in(text);
  return lc::read_schedule(in);
}

}  // namespace

TEST_CASE("the schedule of the four-rank example takes 82") {
  const lc::transfer_schedule s(costs{{0, 15, 20, 0}, {10, 0, 0, 21}, {26, 11, 0, 5}, {5, 0, 6, 0}});
  CHECK(std::array{s.load_of(0), s.load_of(1), s.load_of(2), s.load_of(3)} ==
        std::array{76.0, 57.0, 68.0, 37.0});
  CHECK(s.order_of(2).front() == lc::transfer{0, 2, 26, 0});
  CHECK(s.order_of(1).front() == lc::transfer{3, 1, 21, 0});
  CHECK(s.total_time() == 82);
}

TEST_CASE("ties go to the lower rank") {
  const lc::transfer_schedule s(costs{{0, 1, 1}, {1, 0, 1}, {1, 1, 0}});
  CHECK(s.transfers()[0] == lc::transfer{0, 1, 1, 0});
  CHECK(s.transfers()[1] == lc::transfer{0, 2, 1, 1});
}

TEST_CASE("a random schedule has each transfer once, one at a time, and reads back the same") {
  std::mt19937 random(1);
  for (const std::size_t ranks : {0U, 1U, 2U, 7U, 30U}) {
    costs left(ranks, std::vector<double>(ranks));
    for (std::size_t k = 0; k < ranks * ranks; ++k)
      left[k / ranks][k % ranks] =
          k / ranks == k % ranks || random() % 3 == 0 ? 0 : 0.1 * static_cast<double>(random() % 50);
    const lc::transfer_schedule s(left);
    double largest_load = 0;
    for (std::size_t r = 0; r < ranks; ++r) {
      const auto overlap = [](const lc::transfer& a, const lc::transfer& b) {
        return b.start < a.start + a.cost;
      };
      CHECK(std::ranges::adjacent_find(s.order_of(r), overlap) == s.order_of(r).end());
      largest_load = std::max(largest_load, s.load_of(r));
    }
    // A transfer waits only while one of its two ranks is busy.
    CHECK(s.total_time() <= 2 * largest_load);
    for (const lc::transfer& t : s.transfers()) left[t.to][t.from] -= t.cost;
    CHECK(left == costs(ranks, std::vector<double>(ranks)));

    std::stringstream text;
    lc::transfer_schedule again;
    CHECK((text << s && text >> again));
    CHECK((again == s));
  }
}

TEST_CASE("a wrong schedule is an error that names the cause") {
  check_error([] { lc::transfer_schedule(costs{{0, 1, 2}, {1, 0, 3}}); }, {"square", "2 x 3"});
  check_error([] { lc::transfer_schedule(costs{{0, -1}, {1, 0}}); }, {"from rank 1 to 0 costs -1"});
  check_error([] { lc::transfer_schedule(2, {{0, 2, 1}}); }, {"out of range for 2 ranks"});
  CHECK(read("\xef\xbb\xbf% by hand\r\nschedule 2 2\r\n\r\n1 0 .5 3\r\n0\t1 3 0").total_time() == 3.5);
  check_error<lc::file_error>([] { read("2 1\n0 1 3 0\n"); }, {"line 1", "starts with 'schedule"});
  check_error<lc::file_error>([] { read("schedule 2 2\n0 1 3 0\n"); }, {"declares 2", "has 1"});
  check_error<lc::file_error>([] { read("schedule 2 1\n0 1 3,5 0\n"); }, {"line 2", "decimal comma"});
  check_error<lc::file_error>([] { read("schedule 3 2\n0 1 3 0\n2 1 1 2\n"); }, {"while rank 1 is busy"});
  CHECK(read("schedule 2 3\n0 1 0.1 0\n1 0 0.2 0.1\n0 1 1 0.3\n").total_time() == 1.3);
  check_error<lc::file_error>([] { read("schedule 2 1\n1 1 0 0\n"); }, {"rank 1 to 1 needs two ranks"});
  check_error<lc::limit_error>([] { read("schedule 1000000000000 0\n"); }, {"up to"});
}

TEST_CASE("transfer times are interpolated between doubling sizes") {
  const lc::transfer_times times({10, 10, 12, 20});
  CHECK(std::array{times(0), times(1), times(3), times(6), times(8), times(32)} ==
        std::array{0.0, 10.0, 11.0, 16.0, 20.0, 80.0});
  check_error([] { lc::transfer_times({}); }, {"at least one"});
}
