// The messages of a task farm, which know no types: tasks out to free ranks, replies back, and merges
// through a tree.
#pragma once

#include <deque>
#include <optional>

#include <lacuna/dataflow/parcel.hpp>
#include <lacuna/mpi/messages.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// What a farm does. All but `work` are called on the root.
struct farm_job {
  /// A task for a free worker, with its input written to the parcel; or none for now.
  function_ref<std::optional<std::size_t>(std::size_t worker, parcel& input)> next;
  function_ref<void(std::size_t task, parcel_reader input, parcel& reply)> work;
  function_ref<void(std::size_t task, std::size_t worker, parcel_reader reply)> take;
  /// Does a task on the root, if it has one. It may call `serve` now and then, to keep the workers busy.
  /// Empty for a root that only hands out work.
  function_ref<bool(function_ref<void()> serve)> work_on_root;
};

/// One collective call of a farm. A step that throws ends the work but not the messages, so every rank
/// reaches `agree`, where all throw.
class farm_round {
 public:
  farm_round(const mpi::communicator& group, std::size_t root)
      : group_(group), root_(root), tag_(group.next_tag()) {}

  /// Runs `job` until no task is left and none is under way.
  void run(const farm_job& job) {
    group_.rank() == root_ ? lead(job) : follow(job);
    agree();
  }

  /// Merges along a binomial tree: each rank calls `absorb` on what its children `write`, nearest first.
  void merge(function_ref<void(parcel&)> write, function_ref<void(parcel_reader)> absorb) {
    const std::size_t ranks = group_.size();
    const std::size_t place = (group_.rank() + ranks - root_) % ranks;
    std::size_t reach = 1;
    for (; (place & reach) == 0 && place + reach < ranks; reach *= 2) {
      const header child = receive(mpi_int((group_.rank() + reach) % ranks));
      if (child.task != none) attempt([&] { absorb(parcel_reader(in_.bytes)); });
    }
    if (place != 0) {
      attempt([&] { write(fresh_out()); });
      send(failure_ ? none : 0, ((place & (place - 1)) + root_) % ranks);
    }
    agree();
  }

  /// The same for parcels that are simply joined: the root's ends up with all, with a `pad` between each two.
  void join(parcel& own) {
    const auto append = [&](parcel_reader in) {
      const auto bytes = in.rest();
      own.pad();
      own.append(bytes.data(), bytes.size());
    };
    merge([&](parcel& out) { std::swap(out, own); }, append);
  }

  /// Gives every other rank what the root writes.
  void broadcast(function_ref<void(parcel&)> write, function_ref<void(parcel_reader)> read) {
    const bool gives = group_.rank() == root_;
    if (gives && group_.size() > 1) attempt([&] { write(fresh_out()); });
    std::size_t size = failure_ || group_.size() == 1 ? 0 : out_.bytes.size();
    group_.broadcast(std::span(&size, 1), root_);
    attempt([&] { out_.bytes.resize(size); });
    agree();
    group_.broadcast(std::span(out_.bytes), root_);
    if (!gives) attempt([&] { read(parcel_reader(out_.bytes)); });
    agree();
  }

 private:
  // From the root, it ends the farm; to the root, it reports a failure.
  static constexpr std::size_t none = SIZE_MAX;

  // A longer parcel leaves only once its receiver has found room for it.
  static constexpr std::size_t short_parcel = 1024;

  struct header {
    std::size_t task;
    std::size_t sender;
    std::size_t bytes;
  };

  void lead(const farm_job& job) {
    for (std::size_t step = 1; step < group_.size(); ++step) idle_.push_back((root_ + step) % group_.size());
    const auto serve = [&] {
      for (hand_out(job); is_waiting() && has_reply(); hand_out(job)) take_reply(job);
    };
    for (;;) {
      bool worked = false;
      if (job.work_on_root) {
        serve();
        if (!stopped_) attempt([&] { worked = job.work_on_root(serve); });
      } else {
        hand_out(job);
      }
      if (worked) continue;
      if (!is_waiting()) break;
      take_reply(job);
    }
    for (const std::size_t worker : idle_) send(none, worker);
  }

  void hand_out(const farm_job& job) {
    while (!stopped_ && !idle_.empty()) {
      std::optional<std::size_t> task;
      attempt([&] { task = job.next(idle_.front(), fresh_out()); });
      if (!task) return;
      send(*task, idle_.front());
      idle_.pop_front();
    }
  }

  void take_reply(const farm_job& job) {
    const header reply = receive(MPI_ANY_SOURCE);
    idle_.push_back(reply.sender);
    stopped_ = stopped_ || reply.task == none;
    if (!stopped_ && job.take) attempt([&] { job.take(reply.task, reply.sender, parcel_reader(in_.bytes)); });
  }

  void follow(const farm_job& job) {
    for (header given = receive(mpi_int(root_)); given.task != none; given = receive(mpi_int(root_))) {
      attempt([&] { job.work(given.task, parcel_reader(in_.bytes), fresh_out()); });
      send(failure_ ? none : given.task, root_);
    }
  }

  [[nodiscard]] bool is_waiting() const { return idle_.size() + 1 < group_.size(); }

  // The first probe may only set the library moving.
  [[nodiscard]] bool has_reply() const {
    int found = 0;
    for (int tries = 0; tries < 2 && found == 0; ++tries)
      check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag_, group_.handle(), &found, MPI_STATUS_IGNORE));
    return found != 0;
  }

  parcel& fresh_out() {
    out_.bytes.clear();
    return out_;
  }

  void send(std::size_t task, std::size_t to) {
    const header sent{task, group_.rank(), task == none ? 0 : out_.bytes.size()};
    send_bytes(group_, std::as_bytes(std::span(&sent, 1)), to, tag_);
    bool has_room = true;
    if (sent.bytes > short_parcel)
      receive_bytes(group_, std::as_writable_bytes(std::span(&has_room, 1)), to, tag_);
    if (has_room) send_bytes(group_, std::span(out_.bytes).first(sent.bytes), to, tag_);
  }

  // A sender's messages keep their order, so a wildcard only ever meets a header.
  header receive(int from) {
    header got{};
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Irecv(&got, sizeof(got), MPI_BYTE, from, tag_, group_.handle(), &request));
    group_.wait({&request, 1});
    in_.bytes.clear();
    if (got.bytes > short_parcel) {
      attempt([&] { in_.bytes.resize(got.bytes); });
      const bool has_room = !failure_;
      send_bytes(group_, std::as_bytes(std::span(&has_room, 1)), got.sender, tag_);
      if (!has_room) return got;
    }
    in_.bytes.resize(got.bytes);
    receive_bytes(group_, in_.bytes, got.sender, tag_);
    return got;
  }

  void attempt(function_ref<void()> step) {
    if (!failure_ && !failure_.attempt(step)) stopped_ = true;
  }

  void agree() {
    group_.agree([&] { failure_.rethrow(); });
  }

  mpi::communicator group_;
  std::size_t root_;
  int tag_;
  parcel in_;
  parcel out_;
  std::deque<std::size_t> idle_;
  held_failure failure_;
  bool stopped_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
