// What a set-up such as multigrid's needs from its space, across ranks.
#pragma once

#include <lacuna/mpi/row_product.hpp>
#include <lacuna/sparse/row_algebra.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

template <>
struct row_algebra<partition> {
  static partition resized(const partition& home, std::size_t size) {
    return partition::from_local_size(home.group(), size).with_threads(home.threads());
  }

  /// The first of some consecutive ranks takes over the indices of them all, so no block is cut.
  static partition gathered(const partition& home, std::size_t least) {
    const std::size_t ranks = home.group().size();
    std::size_t active = 0;
    for (std::size_t r = 0; r < ranks; ++r) active += home.owned_by(r).empty() ? 0U : 1U;
    if (active < 2 || home.global_size() / active >= least) return home;
    const std::size_t together = divide_up(ranks, std::max<std::size_t>(1, home.global_size() / least / 2));
    const std::size_t rank = home.group().rank();
    const std::size_t end = home.owned_by(std::min(rank + together, ranks) - 1).last;
    return resized(home, rank % together == 0 ? end - home.first() : 0);
  }

  template <number T>
  static std::vector<std::size_t> look_up(const partition& home, const own_rows<T>& a,
                                          function_ref<std::size_t(std::size_t)> of) {
    index_set ghosts;
    std::vector<std::size_t> each;
    home.agree([&] {
      ghosts = {a.coupled.size(), [&](std::size_t k) { return a.coupled[k].col; }};
      each.reserve(a.coupled.size());
    });
    const auto answers = ask<std::size_t, std::size_t>(
        home.group(), ghosts.all(), [&](std::size_t j) { return home.owner_of(j); },
        [&](std::size_t j) { return of(j - home.first()); });
    for (const auto& e : a.coupled) each.push_back(answers[ghosts.place_of(e.col)]);
    return each;
  }

  template <number T>
  static void fetch(own_rows<T>& a, const partition& rows, std::span<const std::size_t> wanted) {
    fetch_rows(a, rows, wanted);
  }

  template <number T>
  static own_rows<T> product(const own_rows<T>& a, const partition& inner, own_rows<T> b) {
    return multiply_own_rows(a, inner, std::move(b));
  }

  template <number T>
  static own_rows<T> transpose(const own_rows<T>& a, const partition& cols, bool conjugated) {
    own_rows<T> out;
    const auto arrived = deliver<global_edit<T>>(cols.group(), [&](by_rank<global_edit<T>>& outgoing) {
      out = row_algebra<serial_space>::transpose(a, {cols.size(), 1}, conjugated);
      for (const auto& e : a.coupled)
        outgoing[cols.owner_of(e.col)].push_back({e.col, e.row, conjugate_if(conjugated, e.value)});
    });
    cols.agree([&] {
      out.coupled = joined(arrived);
      out.merge_coupled();
    });
    return out;
  }

  /// A policy that was chosen by timing is not chosen again.
  template <storage_format Format, precision Precision, assembled_operator A>
  static operator_maker<compute_t<Precision>, partition> maker(const A& like) {
    using T = compute_t<Precision>;
    using made = typename A::template stored_as<Format, Precision>;
    return [policy = std::string(like.chosen_comm())](const partition& rows, const partition& cols,
                                                      own_rows<T> own) {
      return stored_operator<T, partition>(new made(rows, cols, std::move(own), {.comm = policy}));
    };
  }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
