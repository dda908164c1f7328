// Copies of other ranks' elements, for a user's own loops.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <lacuna/core/index_set.hpp>
#include <lacuna/mpi/halo.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A value for each of some global indices, such as the nodes of a rank's finite elements.
///
///     ghost_exchange<double> nodes(x.space(), indices);
///     std::span<double> values = nodes.update(x);   // values[k] = x[indices[k]]
///     nodes.add_to(y);                              // y[indices[k]] += values[k]
///
/// All but `values` are collective.
template <number T, comm_policy Comm = comm::overlap>
class ghost_exchange {
 public:
  /// The indices may come in any order, repeat, and be this rank's own. `policy_name` is for `comm::named`.
  template <index_list Indices = detail::listed_indices>
  ghost_exchange(const partition& owners, const Indices& indices,
                 const std::string& policy_name = "automatic")
      : halo_(owners, sort_out(owners, indices).all(), policy_name) {}

  /// In the order of the indices. They start as 0.
  [[nodiscard]] std::span<T> values() { return values_; }
  [[nodiscard]] std::span<const T> values() const { return values_; }

  /// Sets the values from `x`. `meanwhile` runs while they travel, and must not change x or throw.
  template <vector_of<T> X>
  std::span<T> update(const X& x, function_ref<void()> meanwhile = {}) {
    const std::span<const T> own = detail::checked_part(halo_.pattern().owners, x, "x", "the ghost exchange");
    const T* const ghosts = halo_.fetch(own.data(), false, [&] {
      if (meanwhile) meanwhile();
    });
    for (std::size_t k = 0; k < places_.size(); ++k)
      values_[k] = places_[k] < own.size() ? own[places_[k]] : ghosts[places_[k] - own.size()];
    return values_;
  }

  /// Adds each value to its element of `y`: a rank's own first, and then the others' in rank order.
  template <output_vector_of<T> Y>
  void add_to(Y&& y) {
    const std::span<T> own = detail::checked_part(halo_.pattern().owners, y, "y", "the ghost exchange");
    std::ranges::fill(sums_, T(0));
    for (std::size_t k = 0; k < places_.size(); ++k)
      (places_[k] < own.size() ? own[places_[k]] : sums_[places_[k] - own.size()]) += values_[k];
    halo_.send_back(
        sums_, [] {}, [&](std::size_t i, const T& value) { own[i] += value; });
  }

 private:
  template <class Indices>
  detail::index_set sort_out(const partition& owners, const Indices& indices) {
    owners.require_agreed("elements");
    detail::index_set ghosts;
    owners.agree([&] {
      places_ = detail::as_indices(indices);
      std::vector<std::size_t> others;
      for (const std::size_t index : places_) {
        if (owners.checked_owner_of(index) != owners.group().rank()) others.push_back(index);
      }
      ghosts = {others.size(), [&](std::size_t k) { return others[k]; }};
      for (std::size_t& index : places_)
        index =
            owners.owned().contains(index) ? index - owners.first() : owners.size() + ghosts.place_of(index);
      values_.assign(places_.size(), T(0));
      sums_.resize(ghosts.size());
    });
    return ghosts;
  }

  std::vector<std::size_t> places_;  // among the rank's own elements and then its ghosts
  buffer<T> values_;
  buffer<T> sums_;
  detail::halo<T, Comm> halo_;
};

}  // namespace lacuna::inline LACUNA_ABI
