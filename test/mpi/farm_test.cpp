#include <catch2/catch.hpp>
#include <chrono>
#include <map>
#include <thread>

#include <lacuna/dataflow/kernels.hpp>
#include <lacuna/mpi/farm_multiply.hpp>

#include "mpi/ranks.hpp"

namespace lc = lacuna;
namespace df = lacuna::dataflow;
using lc::mpi::farm;
using ranks::check_error;
using ranks::world;
using matrix = lc::dense_matrix<double>;

namespace {

std::vector<farm> farms() {
  return {farm(world()), farm(world(), {.root = ranks::size() - 1, .batch = 3, .root_works = false})};
}

std::size_t summed(std::size_t value) {
  world().sum(std::span(&value, 1));
  return value;
}

bool holds(const matrix& a, lc::function_ref<double(std::size_t, std::size_t)> entry) {
  matrix wanted(a.rows(), a.cols());
  wanted.generate(entry);
  return std::ranges::equal(a.view().footprint(), wanted.view().footprint());
}

void pause(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

}  // namespace

static_assert(lc::plain_data<std::vector<std::pair<std::string, std::array<double, 2>>>>);
static_assert(!lc::plain_data<std::span<double>> && !lc::plain_data<std::vector<const char*>> &&
              !lc::plain_data<std::string_view> && !lc::plain_data<lc::dense_view<double>> &&
              !lc::plain_data<void>);

TEST_CASE("a farm runs each task once, and keeps the results in order") {
  for (const farm& workers : farms()) {
    for (const std::size_t tasks : {0U, 1U, 2U, 101U}) {
      CAPTURE(workers.root(), tasks);
      std::vector<std::size_t> runs(tasks);
      workers.for_each(tasks, [&](std::size_t k) { ++runs[k]; });
      world().sum(std::span(runs));
      CHECK((runs == std::vector<std::size_t>(tasks, 1)));

      const auto name = [](std::size_t k) { return std::to_string(k) + " "; };
      std::vector<std::string> names;
      std::string all = "> ";
      for (std::size_t k = 0; k < tasks; ++k) all += names.emplace_back(name(k));
      CHECK(workers.reduce(tasks, name, std::string("> "), std::plus<>{}) == all);
      if (!workers.is_root()) names.clear();
      CHECK((workers.map(tasks, name) == names));

      const auto doubled =
          workers.map(names, [](const std::string& s) { return std::pair(s + s, s.size()); });
      CHECK(doubled.size() == names.size());
      for (std::size_t k = 0; k < doubled.size(); ++k)
        CHECK((doubled[k] == std::pair(name(k) + name(k), name(k).size())));
    }
  }
}

TEST_CASE("a farm's sum has the same bits whoever did the tasks") {
  const auto term = [](std::size_t k) { return std::sin(static_cast<double>(k)) * (k % 7 == 0 ? 1e9 : 1); };
  const lc::mpi::communicator alone(MPI_COMM_SELF);
  CHECK(farm(world(), {.batch = 2}).reduce(333, term, 0.0, std::plus<>{}) ==
        farm(alone, {.batch = 2}).reduce(333, term, 0.0, std::plus<>{}));
}

TEST_CASE("while one worker is held up, the others take the tasks") {
  if (ranks::size() < 3) return;
  // Task 0 goes to rank 1, and ends only when the last task says so.
  std::size_t done = 0;
  farm(world(), {.batch = 1, .root_works = false}).for_each(30, [&](std::size_t k) {
    ++done;
    int arrived = 0;
    while (k == 0 && MPI_Iprobe(MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE) == 0 &&
           arrived == 0)
      pause(1);
    if (k == 0) MPI_Recv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (k == 29) MPI_Send(nullptr, 0, MPI_BYTE, 1, 5, MPI_COMM_WORLD);
  });
  if (ranks::rank() < 2) CHECK(done == ranks::rank());
}

TEST_CASE("a task that throws stops the farm, and reaches every rank") {
  for (const farm& workers : farms()) {
    std::size_t started = 0;
    const auto work = [&](std::size_t k) {
      if (k == 1) throw lc::numeric_error("task 1 gave up");
      ++started;
      pause(1);
      return std::to_string(k);
    };
    check_error<lc::numeric_error>([&] { (void)workers.map(1000, work); }, {"task 1 gave up"});
    CHECK(summed(started) < 900);
    const auto refuse = [](const std::string&, const std::string&) -> std::string {
      throw std::logic_error("no join");
    };
    check_error<lc::error>(
        [&] {
          (void)workers.reduce(
              9, [](std::size_t) { return std::string(); }, std::string(), refuse);
        },
        {"no join"});
    CHECK(workers.map(1, work).size() == (workers.is_root() ? 1 : 0));
  }
  check_error([] { farm(world(), {.root = 99}); }, {"no rank 99"});
  if (ranks::size() > 1)
    check_error([] { farm(world()).for_each(ranks::rank(), [](std::size_t) {}); },
                {"disagree on the number of tasks"});
}

TEST_CASE("a dataflow graph runs on a farm as it does on threads") {
  using vector = std::vector<double>;
  std::size_t calls = 0;
  double scale = 2;
  df::graph g(1);
  const auto x = g.add("x", [&] { return ++calls, vector(30'000, scale); });
  const auto part = [&](std::size_t k, const vector& v) { return ++calls, v[k] * static_cast<double>(k); };
  const auto sum = df::fork_reduce(g, "sum", 10, part, 0.0, std::plus<>{}, x);
  const auto text = g.add(
      "text", [&](double total) { return ++calls, std::to_string(static_cast<int>(total)); }, sum);
  const auto peek = g.add("peek", [&] { return ++calls, text.result() + "!"; }).after(text);
  for (const farm& workers : farms()) {
    calls = 0;
    scale += 1;
    workers.run(g);
    CHECK((x.result() == vector(30'000, scale) && sum.result() == 45 * scale));
    CHECK(peek.result() == std::to_string(static_cast<int>(45 * scale)) + "!");
    CHECK(summed(calls) == 13);
    if (ranks::size() > 1 && workers.root() != 0 && workers.is_root()) CHECK(calls == 0);
  }

  g.add(
      "fault", [](double) -> double { throw lc::limit_error("too much"); }, sum);
  check_error<lc::limit_error>([&] { farms()[1].run(g); }, {"too much"});
  check_error([&] { (void)x.result(); }, {"no result"});
  if (ranks::is_last()) g.add("extra", [] { return 1.0; });
  if (ranks::size() > 1) check_error([&] { farms()[0].run(g); }, {"disagree on the graph"});
}

TEST_CASE("nodes that depend on a process's memory stay on the farm's root") {
  std::vector<double> v(10, 1);
  df::graph g(1);
  const auto before = df::add_dot(g, "before", v, v);
  const auto change = g.add("change", [&] { v[0] += 1; }).after(before);
  const auto read = g.add("read", [&] { return v[0]; }).after(change);
  const auto table = g.add("table", [] { return std::map<int, double>{{1, 7.0}}; });
  const auto found = g.add(
      "found", [](const std::map<int, double>& t) { return t.at(1); }, table);
  const farm workers = farms()[1];
  workers.run(g);
  workers.run(g);
  CHECK((before.result() == 13 && read.result() == 3 && found.result() == 7));
  CHECK(v[0] == (workers.is_root() ? 3 : 1));
}

TEST_CASE("the farm product collects all, a part or none of C") {
  const std::size_t m = 23;
  const std::size_t k = 7;
  const std::size_t n = 520;
  const auto pattern = [](std::size_t modulus) {
    return [modulus](std::size_t i, std::size_t j) { return static_cast<double>((31 * i + j) % modulus); };
  };
  const auto expected = [&](std::size_t i, std::size_t j) {
    double sum = -3 * pattern(113)(i, j);
    for (std::size_t l = 0; l < k; ++l) sum += 2 * pattern(100)(i, l) * pattern(87)(l, j);
    return sum;
  };
  for (const farm& workers : farms()) {
    for (const lc::index_range rows : {lc::collect::all, lc::index_range{4, 11}, lc::collect::none}) {
      CAPTURE(workers.root(), rows.first, rows.last);
      const std::size_t here = workers.is_root() ? 1 : 0;
      lc::dense_matrix<lc::mixed<float, double>> A(here * m, k, {.layout = lc::order::row_major});
      matrix B(here * k, n);
      matrix C(here * m, n);
      A.generate(pattern(100));
      B.generate(pattern(87));
      C.generate(pattern(113));
      std::size_t computed = 0;
      for (const auto& [own, values] : lc::farm_multiply(workers, 2, A, B, -3, C, rows)) {
        computed += own.size();
        CHECK(holds(values,
                    [&, first = own.first](std::size_t i, std::size_t j) { return expected(first + i, j); }));
        CHECK((values.rows() == own.size() && values.cols() == n));
      }
      CHECK(holds(C, [&](std::size_t i, std::size_t j) {
        return rows.contains(i) ? expected(i, j) : pattern(113)(i, j);
      }));
      CHECK(summed(computed) == m);
    }
  }
}

TEST_CASE("the farm product can use a B that every rank holds") {
  const farm workers = farms()[1];
  const lc::dense_matrix<lc::mixed<float, double>> A{{1, 2}, {3, 4}, {5, 6}, {7, 8}};
  const matrix B{{1}, {10}};
  matrix C(4, 1);
  lc::farm_multiply(workers, A, lc::on_every_rank(B), C);
  if (workers.is_root()) CHECK(std::ranges::equal(C.view().footprint(), std::array{21.0, 43.0, 65.0, 87.0}));
}

TEST_CASE("wrong shapes for the farm product are an error on all ranks") {
  const farm workers(world());
  const lc::dense_matrix<lc::mixed<float, double>> A(2, 3);
  matrix C;
  check_error([&] { lc::farm_multiply(workers, A, matrix(4, 5), C); }, {"2 x 3 matrix by a 4 x 5"});
  check_error([&] { lc::farm_multiply(workers, A, matrix(3, 5), C); }, {"2 x 5", "0 x 0"});
  CHECK(summed(lc::farm_multiply(workers, A, matrix(3, 5), C, lc::collect::none).size()) > 0);
  C = {2, 5};
  const matrix B(3, ranks::is_last() ? 4 : 5);
  if (ranks::size() > 1)
    check_error([&] { lc::farm_multiply(workers, A, lc::on_every_rank(B), C); }, {"3 x 5", "3 x 4"});
  check_error([&] { lc::farm_multiply(workers, A, matrix(3, 5), C, {1, 3}); }, {"rows [1, 3)", "2 x 5"});
}
