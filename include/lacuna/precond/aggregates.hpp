// Aggregates by repeated pairing (Notay, 2010), without the matrices in between.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <lacuna/core/streams.hpp>
#include <lacuna/sparse/compressed_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Disjoint groups of a process's nodes. No group has nodes of two threads.
struct aggregates {
  static constexpr local_index none = 0xffff'ffff;

  buffer<local_index> of_node;          // `none` for a node that the smoother alone can deal with
  std::vector<std::size_t> node_cuts;   // between the threads' nodes
  std::vector<std::size_t> group_cuts;  // and between their groups

  [[nodiscard]] std::size_t size() const { return group_cuts.back(); }
  [[nodiscard]] std::size_t parts() const { return group_cuts.size() - 1; }
};

/// A group's rows lie apart, and rows between them are passed over, so the hardware cannot foresee them.
template <number T>
[[gnu::always_inline]] inline void prefetch_rows(const compressed_rows<T>& a, index_range rows) {
  constexpr std::size_t step = cache_line / sizeof(local_index);
  const index_range entries = a.span_of(rows);
  for (std::size_t k = entries.first; k < entries.last + step - 1; k += step) {
    prefetch_ahead(a.columns.data(), k * sizeof(local_index));
    prefetch_ahead<step * sizeof(T)>(a.values.data(), k * sizeof(T));
  }
}

/// Lists each group's nodes, as the rows of a pattern.
inline sparsity members_of(const aggregates& groups) {
  sparsity members{.rows = groups.size(), .cols = groups.of_node.size()};
  members.offsets.assign(groups.size() + 2, 0);
  const auto for_each_member = [&](auto visit) {
    for_each_part(groups.parts(), [&](std::size_t part) {
      for (std::size_t i = groups.node_cuts[part]; i < groups.node_cuts[part + 1]; ++i) {
        if (groups.of_node[i] != aggregates::none) visit(std::size_t{groups.of_node[i]}, i);
      }
    });
  };
  for_each_member([&](std::size_t g, std::size_t) { ++members.offsets[g + 2]; });
  counts_to_offsets(members.offsets);
  members.columns.resize(members.offsets.back());
  for_each_member(
      [&](std::size_t g, std::size_t i) { members.columns[members.offsets[g + 1]++] = to_local(i); });
  members.offsets.pop_back();
  return members;
}

template <number Real>
struct pairing_group {
  Real inverse_diagonal;
  Real coupling;       // to the group in hand
  local_index first;   // node
  local_index joined;  // its group after this pass
};

template <number Real>
struct pairing_link {
  local_index group;
  Real weight;
};

template <number Real>
struct formed_pair {
  Real diagonal;
  local_index parts;
};

/// One thread's nodes. In each pass, a group takes the free neighbour for which w (1/d + 1/d') is largest,
/// where w is their coupling and d the sum of a group's diagonal. That is the inverse of the two-grid bound.
template <number T, bool Blocks>
class pairing {
  using real = std::conditional_t<std::same_as<real_t<T>, float>, float, double>;

 public:
  /// `group` is the nodes' part of the result, which counts from 0.
  pairing(const compressed_rows<T>& a, std::size_t block, index_range nodes, local_index* group)
      : a_(a),
        block_(Blocks ? block : 1),
        nodes_(nodes),
        group_(group),
        sign_(nodes.size()),
        all_(nodes.size()),
        next_(nodes.size()) {
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      const real diagonal = start_node(n);
      group_[n] = diagonal == 0 ? aggregates::none : to_local(count_);
      if (diagonal != 0) all_[count_++] = {1 / diagonal, 0, to_local(n), free};
      next_[n] = aggregates::none;
    }
  }

  [[nodiscard]] std::size_t size() const { return count_; }

  void pass(bool is_last) {
    pairs_.clear();
    pairs_.reserve(count_);
    for (local_index g = 0; g < count_; ++g) {
      if (g + ahead < count_ && all_[g + ahead].joined == free) {
        for (local_index n = all_[g + ahead].first; n != aggregates::none; n = next_[n])
          prefetch_rows(a_, rows_of(n));
      }
      if (all_[g].joined == free) place(g);
    }
    for (std::size_t n = 0; n < nodes_.size(); ++n) {
      if (group_[n] == aggregates::none) continue;
      group_[n] = all_[group_[n]].joined;
    }
    count_ = pairs_.size();
    if (is_last) return;
    for (std::size_t g = 0; g < count_; ++g) all_[g] = {1 / pairs_[g].diagonal, 0, aggregates::none, free};
    for (std::size_t n = nodes_.size(); n-- != 0;) {
      if (group_[n] != aggregates::none) next_[n] = std::exchange(all_[group_[n]].first, to_local(n));
    }
  }

 private:
  static constexpr local_index free = aggregates::none;
  static constexpr local_index ahead = 8;  // groups

  using group = pairing_group<real>;
  using link = pairing_link<real>;
  using pair = formed_pair<real>;

  [[nodiscard]] index_range rows_of(std::size_t n) const {
    const std::size_t block = Blocks ? block_ : 1;
    return {(nodes_.first + n) * block, (nodes_.first + n + 1) * block};
  }

  // The size of a node's diagonal, or 0 if that outweighs the rest of its rows five times, or is zero.
  real start_node(std::size_t n) {
    real diagonal = 0;
    real all = 0;
    for (auto [i, end] = rows_of(n); i < end; ++i) {
      T own(0);
      for (std::size_t k = a_.offsets[i]; k < a_.offsets[i + 1]; ++k) {
        all += convert<real>(magnitude(a_.values[k]));
        own = a_.columns[k] == i ? a_.values[k] : own;
      }
      diagonal += convert<real>(magnitude(own));
      sign_[n] = detail::real(own) < real_t<T>(0) ? 1 : -1;
    }
    return 6 * diagonal >= 5 * all ? 0 : diagonal;
  }

  // Among scalars, only a coupling against the sign of the diagonal makes the error smooth. Listing them
  // before summing them spares the processor its guesses at which sums meet.
  void gather_couplings(local_index g) {
    const std::size_t block = Blocks ? block_ : 1;
    const local_index* const columns = a_.columns.data();
    const T* const values = a_.values.data();
    const local_index* const group_of = group_;
    const index_range nodes = nodes_;
    std::size_t found = 0;
    for (local_index n = all_[g].first; n != aggregates::none; n = next_[n]) {
      const index_range entries = a_.span_of(rows_of(n));
      if (near_.size() < found + entries.size()) near_.resize(2 * (found + entries.size()));
      link* const near = near_.data();
      const auto sign = static_cast<real>(sign_[n]);
      for (std::size_t k = entries.first; k < entries.last; ++k) {
        const std::size_t other = columns[k] / block - nodes.first;
        const local_index h = group_of[other < nodes.size() ? other : n];
        near[found] = {
            h, Blocks ? convert<real>(magnitude(values[k])) : sign * convert<real>(detail::real(values[k]))};
        found += static_cast<std::size_t>(h != g) & static_cast<std::size_t>(h != aggregates::none);
      }
    }
    found_ = found;
    group* const all = all_.data();
    for (const link& each : std::span(near_).first(found)) all[each.group].coupling += each.weight;
  }

  // A group whose good partners are all taken joins the best one's pair, or else stays as it is.
  void place(local_index g) {
    gather_couplings(g);
    group* const all = all_.data();
    const real own = all[g].inverse_diagonal;
    real best = 0;
    real best_free = 0;
    local_index strongest = g;
    local_index partner = g;
    for (const link& each : std::span(near_).first(found_)) {
      const local_index h = each.group;
      const real score = std::exchange(all[h].coupling, real(0)) * (own + all[h].inverse_diagonal);
      const real free_score = all[h].joined == free ? score : 0;
      strongest = score > best ? h : strongest;
      best = std::max(best, score);
      // The first of equals wins in spite of rounding, which keeps a regular grid regular.
      partner = free_score > best_free * real(1.001) ? h : partner;
      best_free = std::max(best_free, free_score);
    }
    if (partner != g && best_free >= best / 4) {
      all[g].joined = all[partner].joined = to_local(pairs_.size());
      pairs_.push_back({1 / own + 1 / all[partner].inverse_diagonal, 2});
    } else if (strongest != g && pairs_[all[strongest].joined].parts < 3) {
      pair& taken = pairs_[all[g].joined = all[strongest].joined];
      taken = {taken.diagonal + 1 / own, taken.parts + 1};
    } else {
      all[g].joined = to_local(pairs_.size());
      pairs_.push_back({1 / own, 1});
    }
  }

  const compressed_rows<T>& a_;
  std::size_t block_;
  index_range nodes_;
  local_index* group_;
  buffer<std::int8_t> sign_;  // of the couplings that count
  buffer<group> all_;
  buffer<local_index> next_;  // node of the same group
  buffer<pair> pairs_;
  buffer<link> near_;
  std::size_t found_ = 0;
  std::size_t count_ = 0;
};

/// Groups of about 2^`passes` nodes of `block` rows.
template <number T>
aggregates aggregate(const compressed_rows<T>& a, std::size_t block, std::size_t passes,
                     std::size_t threads) {
  constexpr std::size_t least_nodes = 4096;
  const std::size_t nodes = a.rows / block;
  const std::size_t parts = std::clamp<std::size_t>(nodes / least_nodes, 1, threads);
  aggregates out{buffer<local_index>(nodes), {}, std::vector<std::size_t>(parts + 1)};
  for (std::size_t part = 0; part <= parts; ++part)
    out.node_cuts.push_back(even_part(nodes, parts, part).first);
  for_each_share(nodes, parts, [&](std::size_t part, index_range share) {
    const auto run = [&](auto pairs) {
      for (std::size_t k = 0; k < passes; ++k) pairs.pass(k + 1 == passes);
      out.group_cuts[part + 1] = pairs.size();
    };
    local_index* const group = out.of_node.data() + share.first;
    block == 1 ? run(pairing<T, false>(a, 1, share, group)) : run(pairing<T, true>(a, block, share, group));
  });
  std::partial_sum(out.group_cuts.begin(), out.group_cuts.end(), out.group_cuts.begin());
  for_each_share(nodes, parts, [&](std::size_t part, index_range share) {
    const auto before = to_local(out.group_cuts[part]);
    for (local_index& g : std::span(out.of_node).subspan(share.first, share.size()))
      g += g == aggregates::none ? 0 : before;
  });
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
