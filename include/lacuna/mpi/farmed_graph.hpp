// A dataflow graph on the ranks of a farm.
#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include <lacuna/dataflow/graph.hpp>
#include <lacuna/mpi/farm_round.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Every rank has built the same graph. The root sends a ready node's number to a free worker, with the
/// inputs that this lacks, and gets the result back.
class farmed_graph {
 public:
  /// Collective.
  static void run(dataflow::graph& g, const mpi::communicator& group, std::size_t root, bool root_works) {
    std::optional<farmed_graph> farmed;
    group.agree([&] { g.run_as([&] { farmed = farmed_graph(g, group.size(), root_works); }); });
    group.require_same_everywhere(farmed->outline(), "the graph");
    g.run_as([&] { farmed->run_on(group, root); });
  }

 private:
  struct task {
    vertex* node;
    std::vector<std::size_t> inputs = {};
    std::size_t waits = 0;
    bool on_root = false;
    std::vector<bool> sent_to = {};  // the workers that hold its result
  };

  farmed_graph(const dataflow::graph& g, std::size_t ranks, bool root_works)
      : plan_(&g.plan_), ranks_(ranks), root_works_(root_works) {
    std::unordered_map<const vertex*, std::size_t> numbers;
    for (vertex* const node : g.call_.tasks) {
      node->forget_result();
      numbers[node] = tasks_.size();
      tasks_.push_back({node});
    }
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      for (const local_index next : plan_->successors(k)) ++tasks_[next].waits;
      find_inputs(tasks_[k], numbers);
    }
    keep_effects_on_root();
  }

  // A node may also look at the result of one that it, or a graph round it, merely waits for.
  static void find_inputs(task& t, const std::unordered_map<const vertex*, std::size_t>& numbers) {
    t.on_root = !t.node->result_travels();
    for (const vertex* v = t.node; v != nullptr; v = v->parent) {
      t.on_root = t.on_root || v->pinned;
      for (const vertex::link& link : v->waits_for) {
        const vertex* source = link.from;
        while (source->output != nullptr) source = source->output;
        if (source->result_travels()) t.inputs.push_back(numbers.at(source));
        t.on_root = t.on_root || (!source->is_graph() && !source->result_travels());
      }
    }
  }

  // A node that returns nothing has changed the root's memory, which all that follow it may read.
  void keep_effects_on_root() {
    std::vector<std::size_t> open;
    std::vector<bool> seen(tasks_.size());
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      if (tasks_[k].node->returns_nothing()) open.push_back(k);
    }
    while (!open.empty()) {
      const std::size_t k = open.back();
      open.pop_back();
      if (seen[k]) continue;
      seen[k] = tasks_[k].on_root = true;
      open.insert(open.end(), plan_->successors(k).begin(), plan_->successors(k).end());
    }
  }

  [[nodiscard]] std::vector<std::size_t> outline() const {
    std::vector<std::size_t> all;
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      all.push_back(tasks_[k].on_root ? SIZE_MAX : SIZE_MAX - 1);
      all.insert(all.end(), plan_->successors(k).begin(), plan_->successors(k).end());
    }
    return all;
  }

  void run_on(const mpi::communicator& group, std::size_t root) {
    for (std::size_t k = 0; k < tasks_.size(); ++k) {
      if (tasks_[k].waits == 0) make_ready(k);
    }
    const auto next = [&](std::size_t worker, parcel& input) -> std::optional<std::size_t> {
      if (for_anyone_.empty()) return std::nullopt;
      const std::size_t k = take_first(for_anyone_);
      for (const std::size_t source : tasks_[k].inputs) {
        if (note_holder(source, worker)) write_result(source, input);
      }
      return k;
    };
    const auto work = [&](std::size_t k, parcel_reader input, parcel& reply) {
      read_results(input);
      tasks_[k].node->run();
      write_result(k, reply);
    };
    const auto take = [&](std::size_t k, std::size_t worker, parcel_reader reply) {
      read_results(reply);
      note_holder(k, worker);
      finish(k);
    };
    const auto work_on_root = [&](function_ref<void()> /*serve*/) {
      auto& ready = for_root_.empty() && root_works_ ? for_anyone_ : for_root_;
      if (ready.empty()) return false;
      const std::size_t k = take_first(ready);
      tasks_[k].node->run();
      finish(k);
      return true;
    };
    const auto write_all = [&](parcel& out) {
      for (std::size_t k = 0; k < tasks_.size(); ++k) {
        if (tasks_[k].node->result_travels()) write_result(k, out);
      }
    };
    farm_round round(group, root);
    round.run({next, work, take, work_on_root});
    round.broadcast(write_all, [&](parcel_reader in) { read_results(in); });
  }

  static std::size_t take_first(std::set<std::size_t>& ready) { return ready.extract(ready.begin()).value(); }

  void make_ready(std::size_t k) { (tasks_[k].on_root ? for_root_ : for_anyone_).insert(k); }

  void finish(std::size_t k) {
    for (const local_index next : plan_->successors(k)) {
      if (--tasks_[next].waits == 0) make_ready(next);
    }
  }

  // Returns whether that is news.
  bool note_holder(std::size_t k, std::size_t worker) {
    std::vector<bool>& holders = tasks_[k].sent_to;
    holders.resize(ranks_);
    const bool had_it = holders[worker];
    holders[worker] = true;
    return !had_it;
  }

  void write_result(std::size_t k, parcel& out) const {
    out.write(k);
    tasks_[k].node->write_result(out);
  }

  void read_results(parcel_reader in) const {
    while (!in.rest().empty()) tasks_.at(in.read<std::size_t>()).node->read_result(in);
  }

  const dataflow::plan* plan_;
  std::size_t ranks_;
  bool root_works_;
  std::vector<task> tasks_;
  std::set<std::size_t> for_root_;
  std::set<std::size_t> for_anyone_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
