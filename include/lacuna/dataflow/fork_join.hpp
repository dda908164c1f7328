// One piece of work, split into parts that run side by side.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <lacuna/dataflow/graph.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Adds a node for each call `work(part, inputs...)`. They share `work`.
template <class Work, class... Inputs>
auto add_parts(dataflow::graph& g, std::size_t parts, Work work, const dataflow::node<Inputs>&... inputs) {
  const auto shared = std::make_shared<const Work>(std::move(work));
  const auto add = [&](std::size_t part) {
    return g.add(
        text("part ", part), [shared, part](const Inputs&... in) { return (*shared)(part, in...); },
        inputs...);
  };
  std::vector<decltype(add(0))> nodes;
  nodes.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) nodes.push_back(add(part));
  return nodes;
}

}  // namespace detail

namespace dataflow {

/// Adds a nested graph that calls `work(part, inputs...)` for each of `parts`, and ends when all have.
template <class Work, class... Inputs>
  requires std::invocable<const Work&, std::size_t, const Inputs&...>
node<> fork_join(graph& g, std::string name, std::size_t parts, Work work, const node<Inputs>&... inputs) {
  graph inner;
  detail::add_parts(inner, parts, std::move(work), inputs...);
  return g.nest(std::move(name), std::move(inner));
}

/// The same with a result: `start`, joined with what each part returned by `total = join(total, returned)`.
/// The parts are joined in order, so the bits do not depend on the threads.
template <class Work, std::copyable Result, class Join, class... Inputs>
  requires std::is_invocable_r_v<Result, const Join&, Result,
                                 std::invoke_result_t<const Work&, std::size_t, const Inputs&...>>
node<Result> fork_reduce(graph& g, std::string name, std::size_t parts, Work work, Result start, Join join,
                         const node<Inputs>&... inputs) {
  graph inner;
  auto join_all = [start = std::move(start), join = std::move(join)](const auto& results) {
    Result total = start;
    for (const auto& returned : results) total = join(std::move(total), returned);
    return total;
  };
  const node<Result> joined =
      inner.add("join", std::move(join_all), detail::add_parts(inner, parts, std::move(work), inputs...));
  return g.nest(std::move(name), std::move(inner), joined);
}

}  // namespace dataflow
}  // namespace lacuna::inline LACUNA_ABI
