// Lossless compression: runs of values that repeat are stored once.
#pragma once

#include <cstring>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The values of a sequence of runs, such as a format's strips of rows. A constant-coefficient stencil has
/// a few dozen distinct ones, which stay in cache, so its product reads almost no matrix at all.
template <storable Value>
class run_pool {
 public:
  /// Runs are measured in units of this many values.
  static constexpr std::size_t unit = 8;

  /// The runs to store: run k has `starts[k + 1] - starts[k]` units, which `write(k, place)` produces.
  struct source {
    std::span<const local_index> starts;
    function_ref<void(std::size_t, Value*)> write;

    [[nodiscard]] std::size_t count() const { return starts.size() - 1; }
    [[nodiscard]] std::size_t length(std::size_t k) const { return (starts[k + 1] - starts[k]) * unit; }
    [[nodiscard]] std::size_t total() const { return starts.back() * unit; }
  };

  /// Whether, in a sample, at least half of the values lie in runs seen before.
  static bool repeats(const source& runs) {
    // Below this size the values are in the nearest cache anyway.
    if (!comparable_as_bytes || runs.total() * sizeof(Value) < 32'768) return false;
    dictionary seen;
    std::size_t sampled = 0;
    for_each_sample(runs.count(), [&](std::size_t k) {
      seen.enter(runs, k);
      sampled += runs.length(k);
    });
    return 2 * seen.values.size() <= sampled;
  }

  void fill(const source& runs, bool shared, std::size_t threads) {
    const std::size_t parts = parts_for(runs.total(), threads);
    const auto cuts = balanced_cuts(runs.starts, parts, 1);
    const auto for_each_run = [&](function_ref<void(std::size_t, std::size_t)> visit) {
      for_each_part(parts, [&](std::size_t part) {
        for (std::size_t k = cuts[part]; k < cuts[part + 1]; ++k) visit(part, k);
      });
    };
    places_.assign(runs.starts.begin(), runs.starts.end() - 1);
    shared_ = shared;
    if (!shared) {
      values_.resize(runs.total());
      for_each_run([&](std::size_t, std::size_t k) { runs.write(k, values_.data() + places_[k] * unit); });
      return;
    }
    std::vector<dictionary> seen(parts);
    for_each_run([&](std::size_t part, std::size_t k) { places_[k] = seen[part].enter(runs, k); });
    values_ = buffer<Value>();
    for (std::size_t part = 0; part < parts; ++part) {
      for (std::size_t k = cuts[part]; k < cuts[part + 1]; ++k) places_[k] += to_local(values_.size() / unit);
      values_.insert(values_.end(), seen[part].values.begin(), seen[part].values.end());
    }
  }

  [[nodiscard]] const Value* operator[](std::size_t k) const { return values_.data() + places_[k] * unit; }
  [[nodiscard]] std::size_t bytes() const { return bytes_of(places_, values_); }
  [[nodiscard]] std::string describe() const { return shared_ ? ", repeated values shared" : ""; }

 private:
  static constexpr bool comparable_as_bytes =
      sixteen_bit<Value> || std::same_as<real_t<Value>, float> || std::same_as<real_t<Value>, double>;

  struct dictionary {
    buffer<Value> values;
    std::unordered_map<std::size_t, index_range> by_hash;
    index_range latest;

    [[nodiscard]] std::string_view bytes(index_range run) const {
      return {reinterpret_cast<const char*>(values.data() + run.first), run.size() * sizeof(Value)};
    }

    // Returns where run k lies, in units. A run whose hash collides with another's is simply kept again.
    local_index enter(const source& runs, std::size_t k) {
      const index_range fresh{values.size(), values.size() + runs.length(k)};
      values.resize(fresh.last);
      runs.write(k, values.data() + fresh.first);
      if (bytes(latest) != bytes(fresh)) {
        latest = by_hash.try_emplace(std::hash<std::string_view>{}(bytes(fresh)), fresh).first->second;
        if (bytes(latest) != bytes(fresh)) latest = fresh;
      }
      if (latest != fresh) values.resize(fresh.first);
      return to_local(latest.first / unit);
    }
  };

  buffer<local_index> places_;
  buffer<Value> values_;
  bool shared_ = false;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
