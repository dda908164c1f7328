#include <atomic>
#include <chrono>
#include <memory>
#include <random>
#include <stdexcept>
#include <thread>

#include <catch2/catch.hpp>

#include <lacuna/dataflow/fork_join.hpp>

#include "support/allocations.hpp"
#include "support/messages.hpp"

namespace df = lacuna::dataflow;
using support::check_error;

namespace {

/// Edges that follow a shuffled order of the tasks, so that they form no cycle.
std::vector<df::edge> random_edges(std::size_t tasks, std::size_t count) {
  std::mt19937_64 random(tasks);
  std::vector<std::size_t> label(tasks);
  std::iota(label.begin(), label.end(), 0);
  std::ranges::shuffle(label, random);
  std::vector<df::edge> edges;
  while (edges.size() < count) {
    const std::size_t from = random() % tasks;
    const std::size_t to = from + 1 + random() % 20;
    if (to < tasks) edges.push_back({label[from], label[to]});
  }
  return edges;
}

/// Whether each task ran once, and saw what those before it wrote to plain memory.
bool runs_in_order(const df::plan& plan, const std::vector<df::edge>& edges) {
  std::vector<std::vector<std::size_t>> before(plan.size());
  for (const df::edge e : edges) before[e.after].push_back(e.before);
  std::vector<int> runs(plan.size());
  plan.run([&](std::size_t task) {
    runs[task] += std::ranges::all_of(before[task], [&](std::size_t b) { return runs[b] == 1; }) ? 1 : 2;
  });
  return std::ranges::all_of(runs, [](int count) { return count == 1; });
}

}  // namespace

TEST_CASE("a plan runs each task once, after those that it waits for") {
  const auto threads = GENERATE(as<std::size_t>{}, 1, 2, 7);
  for (const std::size_t count : {0U, 300U, 3000U}) {
    const auto edges = random_edges(500, count);
    const df::plan plan(500, edges, threads);
    for (int again = 0; again < 5; ++again) CHECK(runs_in_order(plan, edges));
  }
  CHECK(runs_in_order(df::plan(0, {}, threads), {}));
  CHECK(runs_in_order(df::plan(), {}));
}

TEST_CASE("several threads run one plan at once") {
  const auto edges = random_edges(200, 400);
  const df::plan plan(200, edges, 2);
  std::atomic<int> right = 0;
  std::vector<std::thread> callers(3);
  for (auto& caller : callers) {
    caller = std::thread([&] {
      for (int again = 0; again < 10; ++again) right += runs_in_order(plan, edges) ? 1 : 0;
    });
  }
  for (auto& caller : callers) caller.join();
  CHECK(right == 30);
}

TEST_CASE("a long comb with a full queue does not overflow the stack") {
  constexpr std::size_t spine = 100'000;
  std::vector<df::edge> edges;
  for (std::size_t k = 0; k + 1 < spine; ++k) {
    edges.insert(edges.end(), {{k, spine + k}, {k, k + 1}, {0, 2 * spine + k}});
  }
  const df::plan plan(3 * spine, edges, 2);
  CHECK(plan.depth() == spine);
  std::atomic<std::size_t> ran = 0;
  plan.run([&](std::size_t) { ++ran; });
  CHECK(ran == 3 * spine);
}

TEST_CASE("a plan refuses bad edges, and wakes no threads for a chain") {
  using edges = std::vector<df::edge>;
  check_error([] { df::plan(2, edges{{0, 2}}); }, {"edge (0, 2)", "2 tasks"});
  check_error([] { df::plan(2, edges{{1, 1}}); }, {"cycle: task 1 waits for task 1"});
  edges ring;
  for (std::size_t k = 0; k < 100; ++k) ring.push_back({k, (k + 1) % 100});
  check_error([&] { df::plan(100, ring); }, {"88 more steps"});
  ring.pop_back();
  CHECK(df::plan(100, ring, 4).threads() == 1);
}

TEST_CASE("edges carry typed results, and a graph runs again without allocating") {
  df::graph g(GENERATE(as<std::size_t>{}, 1, 3));
  int source = 3;
  const auto a = g.add("a", [&] { return source; });
  const auto half = g.add(
      "half", [](int x) { return x / 2.0; }, a);
  const auto calls = g.add("calls", [count = std::make_unique<int>(0)]() mutable { return ++*count; });
  const auto both = g.add(
      "both", [](double x, int k) { return std::pair(x, k); }, half, calls);
  check_error([&] { (void)both.result(); }, {"'both' has no result"});
  g.run();
  CHECK(both.result() == std::pair(1.5, 1));
  source = 5;
  const std::size_t before = support::allocations();
  g.run();
  const std::size_t made = support::allocations() - before;
  CHECK(made == 0);
  CHECK(both.result() == std::pair(2.5, 2));

  df::graph moved = std::move(g);
  const auto owned = moved.add(
      "owned", [](int x) { return std::make_unique<int>(x); }, a);
  moved.run();
  CHECK(*owned.result() == 5);
}

#if LACUNA_WITH_OPENMP
// A runtime need not wake a thread for every task, so one meeting in many runs is enough.
TEST_CASE("the parts of a fork run side by side") {
  df::graph g(2);
  std::atomic<int> arrived = 0;
  const auto meet = [&](std::size_t, int parts) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
    for (++arrived; arrived < parts && std::chrono::steady_clock::now() < deadline;)
      std::this_thread::yield();
    return arrived == parts;
  };
  const auto parts = g.add("parts", [&] {
    arrived = 0;
    return 2;
  });
  const auto met = df::fork_reduce(g, "meet", 2, meet, true, std::logical_and{}, parts);
  g.run();
  for (int again = 0; again < 100 && !met.result(); ++again) g.run();
  CHECK(met.result());
}
#endif

TEST_CASE("a nested graph starts and ends as one node") {
  df::graph g(GENERATE(as<std::size_t>{}, 1, 4));
  std::vector<int> cells(6);
  const auto weight = g.add("weight", [] { return 10; });
  df::graph inner;
  const auto filled = df::fork_join(
      inner, "fill", 6, [&](std::size_t k, int w) { cells[k] += w * static_cast<int>(k); }, weight);
  const auto digits = df::fork_reduce(
      inner, "print", 6, [&](std::size_t k) { return std::to_string(cells[k]) + " "; }, std::string(">"),
      std::plus<>{});
  digits.after(filled);
  const auto nested = g.nest("inner", std::move(inner), digits);
  const auto copied = g.add(
      "copy", [](const std::string& s) { return s; }, nested);
  // Added last, and known to the others only through an empty graph.
  nested.after(g.nest("empty", df::graph()).after(g.add("ones", [&] { std::ranges::fill(cells, 1); })));
  for (int again = 0; again < 20; ++again) {
    g.run();
    CHECK(copied.result() == ">1 11 21 31 41 51 ");
  }
}

TEST_CASE("a cycle is an error that names its nodes, before any runs") {
  df::graph g;
  bool ran = false;
  g.add("bystander", [&] { ran = true; });
  df::graph inner;
  const auto first = inner.add("first", [] {});
  const auto second = g.add("second", [] {}).after(g.nest("box", std::move(inner)));
  g.add("downstream", [] {}).after(second);
  g.run();
  ran = false;
  first.after(second);
  check_error([&] { g.run(); }, {"cycle", "'box/first'", "'second'"});
  CHECK_THROWS_WITH(g.run(), !Catch::Contains("downstream"));
  CHECK_FALSE(ran);
}

TEST_CASE("a graph refuses foreign nodes and changes from within") {
  df::graph g;
  df::graph other;
  const auto foreign = other.add("foreign", [] { return 1; });
  check_error([&] { g.nest("box", df::graph(), foreign); }, {"'box'", "another graph"});
  g.add(
      "user", [](int) {}, foreign);
  check_error([&] { g.run(); }, {"'user'", "another graph"});
  g.nest("other", std::move(other));
  g.run();

  std::function<void()> meddle = [&] { g.run(); };
  g.add("meddler", [&] { meddle(); });
  check_error([&] { g.run(); }, {"running already"});
  meddle = [&] { g.add("late", [] {}); };
  check_error([&] { g.run(); }, {"while it runs"});
}

TEST_CASE("a node's exception reaches the caller, and the graph can run again") {
  df::graph g(GENERATE(as<std::size_t>{}, 1, 4));
  std::size_t bad_part = 50;
  const auto part = [&](std::size_t k) {
    if (k == bad_part) throw std::domain_error("bad part");
    return k;
  };
  int followed = 0;
  const auto sum = df::fork_reduce(g, "sum", 50, part, std::size_t{0}, std::plus<>{});
  g.add("follower", [&] { ++followed; }).after(sum);
  for (const std::size_t k : {0U, 25U, 49U}) {
    bad_part = 50;
    g.run();
    CHECK(sum.result() == 49 * 50 / 2);
    bad_part = k;
    check_error<std::domain_error>([&] { g.run(); }, {"bad part"});
    check_error([&] { (void)sum.result(); }, {"no result"});
  }
  CHECK(followed == 3);
}

TEST_CASE("names stay text in Graphviz output") {
  df::graph g;
  const auto a = g.add("say \"hi\"]; \\N <b>&lt;\nnext\r", [] { return 1; });
  const auto fork = df::fork_join(
      g, "}", 1, [](std::size_t, int) {}, a);
  g.add("end\\", [] {}).after(fork);
  CHECK(g.graphviz() == R"(digraph {
  compound=true;
  node [shape=box];
  n0 [label="say \"hi\"]; \\N <b>&amp;lt;\nnext "];
  subgraph cluster1 {
    label="}";
    n1 [shape=point, style=invis];
    n2 [label="part 0"];
  }
  n3 [label="end\\"];
  n0 -> n2 [style=solid];
  n1 -> n3 [style=dashed, ltail=cluster1];
}
)");
}
