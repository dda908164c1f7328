// The nodes of a graph, and the handles by which users name them.
#pragma once

#include <atomic>
#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <lacuna/core/error.hpp>
#include <lacuna/dataflow/parcel.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A node with its type erased. As it stands it is a graph, whose members run; `job` adds a callable.
struct vertex {
  struct link {
    const vertex* from;
    bool carries_result;
  };

  std::string name;
  std::vector<link> waits_for;
  std::vector<std::unique_ptr<vertex>> members;
  vertex* parent = nullptr;
  const vertex* output = nullptr;  // the member whose result is a graph's
  bool pinned = false;
  // These two are kept for the outermost graph alone.
  bool planned = false;
  std::atomic<bool> running = false;

  virtual ~vertex() = default;
  [[nodiscard]] virtual bool is_graph() const { return true; }
  virtual void run() {}
  virtual void forget_result() {}

  // For a run across ranks. Only a result that travels can be written and read.
  [[nodiscard]] virtual bool returns_nothing() const { return false; }
  [[nodiscard]] virtual bool result_travels() const { return false; }
  virtual void write_result(parcel& /*out*/) const {}
  virtual void read_result(parcel_reader& /*in*/) {}

  /// Comes before any change to the nodes or edges.
  void touch() {
    if (parent != nullptr) return parent->touch();
    if (running) fail<argument_error>("a graph cannot be changed while it runs");
    planned = false;
  }

  /// "outer/inner", for messages.
  [[nodiscard]] std::string path() const {
    return parent != nullptr && parent->parent != nullptr ? parent->path() + "/" + name : name;
  }
};

struct no_result {};

template <class Result>
using result_slot = std::optional<std::conditional_t<std::is_void_v<Result>, no_result, Result>>;

template <class Result>
struct producer : vertex {
  result_slot<Result> result;

  [[nodiscard]] bool is_graph() const override { return false; }
  void forget_result() override { result.reset(); }

  [[nodiscard]] bool returns_nothing() const override { return std::is_void_v<Result>; }
  [[nodiscard]] bool result_travels() const override { return plain_data<Result>; }
  void write_result([[maybe_unused]] parcel& out) const override {
    if constexpr (plain_data<Result>) out.write(*result);
  }
  void read_result([[maybe_unused]] parcel_reader& in) override {
    if constexpr (plain_data<Result>) result.emplace(in.read<Result>());
  }
};

template <class Result, class Work>
struct job final : producer<Result> {
  Work work;

  explicit job(Work callable) : work(std::move(callable)) {}

  void run() override {
    if constexpr (std::is_void_v<Result>) {
      work();
    } else {
      this->result.emplace(work());
    }
  }
};

}  // namespace detail

namespace dataflow {

class graph;

/// Names a node whose callable returns a `Result`. It is valid as long as the graph, or one that took the
/// graph in, lives.
template <class Result = void>
class node {
 public:
  /// Any node can stand where only its place in the order matters.
  template <class Other>
    requires std::is_void_v<Result>
  node(const node<Other>& other) : vertex_(other.vertex_) {}  // NOLINT(*-explicit-*)

  /// Makes this node wait for others, without taking their results. Returns this node.
  template <class... Others>
  node after(const node<Others>&... others) const {
    vertex_->touch();
    (vertex_->waits_for.push_back({others.vertex_, false}), ...);
    return *this;
  }

  /// Keeps this node on the root when its graph runs on a farm, as one that uses the root's memory must be.
  /// Returns this node.
  node pinned() const {  // NOLINT(*-nodiscard)
    vertex_->pinned = true;
    return *this;
  }

  /// What the node returned in the last run. Throws if there was none, or if it failed.
  [[nodiscard]] const auto& result() const
    requires(!std::is_void_v<Result>)
  {
    if (!result_->has_value()) {
      detail::fail<argument_error>("node '", vertex_->path(),
                                   "' has no result, since its graph has not run to the end");
    }
    return **result_;
  }

 private:
  friend graph;
  template <class>
  friend class node;

  node(detail::vertex* vertex, const detail::result_slot<Result>* result)
      : vertex_(vertex), result_(result) {}

  detail::vertex* vertex_;
  const detail::result_slot<Result>* result_ = nullptr;
};

}  // namespace dataflow
}  // namespace lacuna::inline LACUNA_ABI
