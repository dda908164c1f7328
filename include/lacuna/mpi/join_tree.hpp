// A farm's reduction, in an order that is fixed beforehand.
#pragma once

#include <map>
#include <utility>

#include <lacuna/core/function_ref.hpp>
#include <lacuna/dataflow/parcel.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Results of numbered batches, joined along a binary tree over those numbers. Whichever rank comes to hold
/// two siblings joins them, so the bits do not depend on who did which batch.
template <plain_data Result>
class join_tree {
 public:
  join_tree(std::size_t batches, function_ref<Result(Result, const Result&)> join)
      : batches_(batches), join_(join) {}

  /// `result` stands for `span` batches from `first` on.
  void add(std::size_t first, std::size_t span, Result result) {
    if (span < batches_ && (first ^ span) >= batches_) return add(first, 2 * span, std::move(result));
    auto sibling = held_.extract({first ^ span, span});
    if (sibling.empty()) {
      held_.emplace(std::pair(first, span), std::move(result));
    } else if ((first & span) == 0) {
      add(first, 2 * span, join_(std::move(result), sibling.mapped()));
    } else {
      add(first ^ span, 2 * span, join_(std::move(sibling.mapped()), result));
    }
  }

  void write(parcel& out) const {
    for (const auto& [place, result] : held_) {
      out.write(place);
      out.write(result);
    }
  }
  void absorb(parcel_reader in) {
    while (!in.rest().empty()) {
      const auto [first, span] = in.read<std::pair<std::size_t, std::size_t>>();
      add(first, span, in.read<Result>());
    }
  }

  /// Once it holds every batch.
  Result total_after(Result start) const {
    return held_.empty() ? std::move(start) : join_(std::move(start), held_.begin()->second);
  }

 private:
  std::size_t batches_;
  function_ref<Result(Result, const Result&)> join_;
  std::map<std::pair<std::size_t, std::size_t>, Result> held_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
