// A graph of callables, each of which runs when its inputs exist.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <lacuna/dataflow/flat_graph.hpp>
#include <lacuna/dataflow/graphviz.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

class farmed_graph;

struct take_result {
  const auto& operator()(const auto& node) const { return node.result(); }
};

template <class Result>
using results_of = std::ranges::transform_view<std::span<const dataflow::node<Result>>, take_result>;

}  // namespace detail

namespace dataflow {

/// Built once, and run as often as wanted, by one caller at a time.
///
///     graph g;
///     auto a = g.add("a", [] { return 2.0; });
///     auto b = g.add("b", [](double x) { return x * x; }, a);
///     g.run();
///     b.result();
class graph {
 public:
  /// `threads` is as in `thread_count`.
  explicit graph(std::size_t threads = 0) : threads_(thread_count(threads)) {}

  /// Adds a node that calls `work` with the results of `inputs`, and keeps what it returns.
  template <std::move_constructible Work, class... Inputs>
    requires std::invocable<Work&, const Inputs&...>
  auto add(std::string name, Work work, const node<Inputs>&... inputs) {
    using result = std::remove_cvref_t<std::invoke_result_t<Work&, const Inputs&...>>;
    auto call = [work = std::move(work), inputs...]() mutable -> result {
      return std::invoke(work, inputs.result()...);
    };
    return add_job<result>(std::move(name), std::move(call), {{inputs.vertex_, true}...});
  }

  /// The same for any number of inputs of one type. `work` gets a random-access range of their results.
  template <std::move_constructible Work, class Input>
    requires std::invocable<Work&, detail::results_of<Input>>
  auto add(std::string name, Work work, std::vector<node<Input>> inputs) {
    using result = std::remove_cvref_t<std::invoke_result_t<Work&, detail::results_of<Input>>>;
    std::vector<detail::vertex::link> links(inputs.size());
    for (std::size_t k = 0; k < inputs.size(); ++k) links[k] = {inputs[k].vertex_, true};
    auto call = [work = std::move(work), inputs = std::move(inputs)]() mutable -> result {
      return std::invoke(work, detail::results_of<Input>(inputs, {}));
    };
    return add_job<result>(std::move(name), std::move(call), std::move(links));
  }

  /// Takes in a whole graph as one node, which ends when all its nodes have. They run on this graph's
  /// threads, their handles stay valid, and edges may cross the border. `inner` is left empty.
  node<> nest(std::string name, graph&& inner) {
    if (&inner == this) detail::fail<argument_error>("graph '", name, "' cannot be nested in itself");
    inner.root().touch();
    root().touch();
    const node<> handle(inner.root_.get(), nullptr);
    adopt(std::move(name), std::move(inner.root_));
    return handle;
  }

  /// The same, for a graph whose result is that of its node `output`.
  template <class Result>
  node<Result> nest(std::string name, graph&& inner, const node<Result>& output) {
    const detail::vertex* owner = output.vertex_;
    while (owner->parent != nullptr) owner = owner->parent;
    if (owner != inner.root_.get())
      detail::fail<argument_error>("the output of '", name, "' is a node of another graph");
    inner.root_->output = output.vertex_;
    return {nest(std::move(name), std::move(inner)).vertex_, output.result_};
  }

  /// Runs every node once. Throws for a cycle, naming its nodes, before anything runs. Once a node has
  /// thrown no more start, all results are dropped and the exception reaches the caller. Only the first run
  /// after a change allocates.
  void run() {
    run_as([this] { plan_.run(call_); });
  }

  [[nodiscard]] std::size_t threads() const { return threads_; }

  /// The graph in Graphviz's DOT language. Solid edges carry results, and dashed ones only order.
  [[nodiscard]] std::string graphviz() const {
    return root_ ? detail::dot_writer().write(*root_) : detail::dot_writer().write({});
  }

 private:
  friend detail::farmed_graph;

  // A member and not a lambda, as each look at the caller's stack would cost the other threads a cache miss.
  struct caller {
    std::vector<detail::vertex*> tasks;
    void operator()(std::size_t task) const { tasks[task]->run(); }
  };

  template <class Schedule>
  void run_as(const Schedule& schedule) {
    if (root().running.exchange(true)) detail::fail<argument_error>("this graph is running already");
    try {
      if (!root_->planned) make_plan();
      schedule();
    } catch (...) {
      if (root_->planned) std::ranges::for_each(call_.tasks, &detail::vertex::forget_result);
      root_->running = false;
      throw;
    }
    root_->running.store(false, std::memory_order_release);
  }

  // Made on demand, so that a graph that was moved from is an empty one.
  detail::vertex& root() {
    if (!root_) root_ = std::make_unique<detail::vertex>();
    return *root_;
  }

  template <class Result, class Call>
  node<Result> add_job(std::string&& name, Call call, std::vector<detail::vertex::link>&& inputs) {
    auto fresh = std::make_unique<detail::job<Result, Call>>(std::move(call));
    fresh->waits_for = std::move(inputs);
    const node<Result> handle(fresh.get(), &fresh->result);
    adopt(std::move(name), std::move(fresh));
    return handle;
  }

  void adopt(std::string name, std::unique_ptr<detail::vertex> member) {
    root().touch();
    member->name = std::move(name);
    member->parent = root_.get();
    root_->members.push_back(std::move(member));
  }

  void make_plan() {
    detail::flat_graph flat(*root_);
    plan_ = plan(flat.tasks.size(), flat.edges, threads_,
                 [&](std::size_t task) { return "'" + flat.tasks[task]->path() + "'"; });
    call_.tasks = std::move(flat.tasks);
    root_->planned = true;
  }

  std::size_t threads_;
  std::unique_ptr<detail::vertex> root_;
  plan plan_;
  caller call_;
};

}  // namespace dataflow
}  // namespace lacuna::inline LACUNA_ABI
