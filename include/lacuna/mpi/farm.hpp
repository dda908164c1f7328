// A task farm: the root hands out work as ranks become free, and results merge through a tree.
#pragma once

#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lacuna/mpi/farmed_graph.hpp>
#include <lacuna/mpi/join_tree.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class Work, class Input = std::size_t>
using task_result = std::remove_cvref_t<std::invoke_result_t<Work&, const Input&>>;

}  // namespace detail

namespace mpi {

struct farm_options {
  /// The rank that hands out the work.
  std::size_t root = 0;
  /// The tasks that a rank takes at a time. 0 gives each rank about 16 turns.
  std::size_t batch = 0;
  /// Whether the root does tasks too, during which a free rank may have to wait. By default it does so on
  /// up to 8 ranks.
  std::optional<bool> root_works = std::nullopt;
};

/// Runs tasks on whichever rank is free. Every member is collective, and every rank passes the same callable.
/// Once a task has thrown no more are handed out, and every rank throws its message as a `lacuna::error`.
///
///     farm workers(world);
///     double sum = workers.reduce(1000, [](std::size_t k) { return f(k); }, 0.0, std::plus<>{});
class farm {
 public:
  explicit farm(const communicator& group, const farm_options& options = {})
      : group_(group),
        root_(options.root),
        batch_(options.batch),
        root_works_(group.size() == 1 || options.root_works.value_or(group.size() <= 8)) {
    group.require_root(root_);
    group.require_same_everywhere(std::vector<std::size_t>{batch_, root_works_ ? 1U : 0U},
                                  "the farm's options");
  }

  /// Local.
  [[nodiscard]] const communicator& group() const { return group_; }
  [[nodiscard]] std::size_t root() const { return root_; }
  [[nodiscard]] bool is_root() const { return group_.rank() == root_; }

  /// Calls `work(task)` once for each of `tasks`.
  template <std::invocable<std::size_t> Work>
  void for_each(std::size_t tasks, Work work) const {
    deal(tasks, batch_for(tasks), {},
         [&](index_range some, detail::parcel_reader, function_ref<void()> serve) {
           step_through(some, serve, work);
         });
  }

  /// What `work(task)` returns for each of `tasks`, in order, on the root. Other ranks get nothing.
  template <std::invocable<std::size_t> Work>
    requires plain_data<detail::task_result<Work>>
  [[nodiscard]] std::vector<detail::task_result<Work>> map(std::size_t tasks, Work work) const {
    return collect<detail::task_result<Work>>(tasks, {},
                                              [&](std::size_t k, detail::parcel_reader&) { return work(k); });
  }

  /// The same for `work(input)`. Only the root's `inputs` count, and each travels with its task.
  template <plain_data Input, std::invocable<const Input&> Work>
    requires plain_data<detail::task_result<Work, Input>>
  [[nodiscard]] std::vector<detail::task_result<Work, Input>> map(const std::vector<Input>& inputs,
                                                                  Work work) const {
    std::size_t tasks = inputs.size();
    group_.broadcast(std::span(&tasks, 1), root_);
    const auto pack = [&](index_range some, detail::parcel& out) {
      for (std::size_t k = some.first; k < some.last; ++k) out.write<Input>(inputs[k]);
    };
    return collect<detail::task_result<Work, Input>>(
        tasks, pack, [&](std::size_t, detail::parcel_reader& in) { return work(in.read<Input>()); });
  }

  /// `start`, joined with what `work(task)` returns for each of `tasks`, on every rank. `join` must be
  /// associative, and need not commute. The bits depend on the batch size alone, not on who did what.
  template <std::invocable<std::size_t> Work, plain_data Result, class Join>
    requires std::same_as<detail::task_result<Work>, Result> &&
             std::is_invocable_r_v<Result, const Join&, Result, const Result&>
  [[nodiscard]] Result reduce(std::size_t tasks, Work work, Result start, const Join& join) const {
    const std::size_t batch = batch_for(tasks);
    detail::join_tree<Result> tree(detail::divide_up(tasks, batch), join);
    deal(tasks, batch, {}, [&](index_range some, detail::parcel_reader, function_ref<void()> serve) {
      Result sum = work(some.first);
      step_through({some.first + 1, some.last}, serve,
                   [&](std::size_t k) { sum = join(std::move(sum), work(k)); });
      tree.add(some.first / batch, 1, std::move(sum));
    });
    detail::farm_round round(group_, root_);
    round.merge([&](detail::parcel& out) { tree.write(out); },
                [&](detail::parcel_reader in) { tree.absorb(in); });
    group_.agree([&] {
      if (is_root()) start = tree.total_after(std::move(start));
    });
    round.broadcast([&](detail::parcel& out) { out.write(start); },
                    [&](detail::parcel_reader in) { start = in.read<Result>(); });
    return start;
  }

  /// Runs each node of a graph, which every rank has built alike, on one rank. Afterwards every rank has
  /// every result that is `plain_data`. Nodes that depend on one process's memory stay on the root: those
  /// that are `pinned`, those that return or take anything else, and all that follow a node which returns
  /// nothing.
  void run(dataflow::graph& g) const { detail::farmed_graph::run(g, group_, root_, root_works_); }

  // The rest is for algorithms that are built on the farm.

  /// Writes what some tasks need, on the root.
  using packer = function_ref<void(index_range tasks, detail::parcel& input)>;
  /// Does some tasks. On the root, a call of `serve` hands work to the ranks that have become free.
  using batch_work =
      function_ref<void(index_range tasks, detail::parcel_reader input, function_ref<void()> serve)>;

  /// Local: the batch size. Unless the options set one, it gives each rank some `turns`, but at least
  /// `efficient` tasks at a time where there are enough for all.
  [[nodiscard]] std::size_t batch_for(std::size_t tasks, std::size_t turns = 16,
                                      std::size_t efficient = 1) const {
    if (batch_ != 0) return std::min(batch_, std::max<std::size_t>(tasks, 1));
    const std::size_t share = detail::divide_up(tasks, group_.size() - (root_works_ ? 0 : 1));
    return std::max<std::size_t>(
        1, detail::divide_up(share, std::clamp<std::size_t>(share / efficient, 1, turns)));
  }

  /// Hands out `tasks` in batches. `pack` may be empty.
  void deal(std::size_t tasks, std::size_t batch, packer pack, batch_work work) const {
    group_.require_same_everywhere(tasks, "the number of tasks");
    if (static_cast<std::ptrdiff_t>(tasks) < 0)
      detail::fail<argument_error>("a farm cannot run ", static_cast<std::ptrdiff_t>(tasks), " tasks");
    std::size_t dealt = 0;
    const auto next = [&](std::size_t /*worker*/, detail::parcel& input) -> std::optional<std::size_t> {
      if (dealt * batch >= tasks) return std::nullopt;
      if (pack) pack(detail::piece(tasks, batch, dealt), input);
      return dealt++;
    };
    const auto on_worker = [&](std::size_t k, detail::parcel_reader input, detail::parcel& /*reply*/) {
      work(detail::piece(tasks, batch, k), input, [] {});
    };
    detail::parcel own;
    const auto on_root = [&](function_ref<void()> serve) {
      own.bytes.clear();
      const auto k = next(root_, own);
      if (k) work(detail::piece(tasks, batch, *k), detail::parcel_reader(own.bytes), serve);
      return k.has_value();
    };
    detail::farm_job job{next, on_worker, {}, {}};
    if (root_works_) job.work_on_root = on_root;
    detail::farm_round(group_, root_).run(job);
  }

 private:
  template <class Work>
  static void step_through(index_range some, function_ref<void()> serve, Work&& work) {
    constexpr std::size_t looks = 16;
    detail::for_each_piece(some, detail::divide_up(some.size(), looks), [&](index_range few) {
      serve();
      for (std::size_t k = few.first; k < few.last; ++k) work(k);
    });
  }

  template <class Result>
  [[nodiscard]] std::vector<Result> collect(
      std::size_t tasks, packer pack, function_ref<Result(std::size_t, detail::parcel_reader&)> work) const {
    detail::parcel done;
    deal(tasks, batch_for(tasks), pack,
         [&](index_range some, detail::parcel_reader in, function_ref<void()> serve) {
           done.pad();
           done.write(some);
           step_through(some, serve, [&](std::size_t k) { done.write(work(k, in)); });
         });
    detail::farm_round(group_, root_).join(done);
    std::vector<Result> all;
    group_.agree([&] {
      if (!is_root()) return;
      std::map<std::size_t, std::vector<Result>> batches;
      for (detail::parcel_reader in(done.bytes); in.skip_padding();) {
        const auto some = in.read<index_range>();
        std::generate_n(std::back_inserter(batches[some.first]), some.size(),
                        [&] { return in.read<Result>(); });
      }
      all.reserve(tasks);
      for (auto& batch : batches)
        std::move(batch.second.begin(), batch.second.end(), std::back_inserter(all));
    });
    return all;
  }

  communicator group_;
  std::size_t root_;
  std::size_t batch_;
  bool root_works_;
};

}  // namespace mpi
}  // namespace lacuna::inline LACUNA_ABI
