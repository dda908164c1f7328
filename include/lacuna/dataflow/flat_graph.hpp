// Nested graphs laid out as one, so that a single team of threads serves every level.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include <lacuna/dataflow/node.hpp>
#include <lacuna/dataflow/plan.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A task for each callable, in the order of adding. A nested graph that waits gets an empty task before its
/// members, and one that is waited for gets one after them, so m parts follow n with m + n edges.
class flat_graph {
 public:
  std::vector<vertex*> tasks;
  std::vector<dataflow::edge> edges;

  /// Throws if a node waits for one outside `root`.
  explicit flat_graph(vertex& root) {
    list(root);
    for (const vertex* v : all_) {
      for (const vertex::link& link : v->waits_for) {
        const auto found = places_.find(link.from);
        if (found == places_.end())
          fail<argument_error>("node '", v->path(), "' waits for a node of another graph");
        found->second.awaited = true;
      }
    }
    lay_out(root, {}, {});
    for (const vertex* v : all_) {
      for (const vertex::link& link : v->waits_for) connect(places_[link.from].exit, places_[v].entry);
    }
  }

 private:
  using task = std::optional<std::size_t>;

  struct place {
    bool awaited = false;
    task entry;
    task exit;
  };

  void list(const vertex& v) {
    all_.push_back(&v);
    places_[&v] = {};
    for (const auto& member : v.members) list(*member);
  }

  task add_task(vertex& v) {
    tasks.push_back(&v);
    return tasks.size() - 1;
  }

  void connect(task before, task after) {
    if (before && after) edges.push_back({*before, *after});
  }

  void lay_out(vertex& v, task outer_entry, task outer_exit) {
    place& own = places_[&v];
    if (!v.is_graph() || !v.waits_for.empty()) own.entry = add_task(v);
    if (!v.is_graph()) {
      own.exit = own.entry;
    } else if (own.awaited) {
      own.exit = add_task(v);
    }
    connect(outer_entry, own.entry);
    connect(own.exit, outer_exit);
    if (!v.is_graph()) return;
    const task entry = own.entry ? own.entry : outer_entry;
    const task exit = own.exit ? own.exit : outer_exit;
    if (v.members.empty()) connect(entry, exit);
    for (const auto& member : v.members) lay_out(*member, entry, exit);
  }

  std::vector<const vertex*> all_;
  std::unordered_map<const vertex*, place> places_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
