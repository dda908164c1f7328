// A communication policy that is chosen by name at run time.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include <lacuna/core/names.hpp>
#include <lacuna/mpi/comm_automatic.hpp>
#include <lacuna/mpi/comm_master.hpp>
#include <lacuna/mpi/comm_ring.hpp>

namespace lacuna::inline LACUNA_ABI::comm {

/// The policy that `matrix_options::comm` names.
struct named {
  static constexpr auto all = std::to_array<detail::policy_entry>({
      {"automatic", detail::connect<automatic>},
      {"overlap", detail::connect<overlap>},
      {"broadcast", detail::connect<broadcast>},
      {"allgather", detail::connect<allgather>},
      {"allgather_doubling", detail::connect<allgather_doubling>},
      {"master", detail::connect<master>},
      {"master_slices", detail::connect<basic_master<payload::slices>>},
      {"master_needed", detail::connect<basic_master<payload::needed>>},
      {"ring", detail::connect<ring>},
      {"window_get", detail::connect<window_get>},
      {"window_get_slices", detail::connect<basic_window_get<payload::slices>>},
      {"window_get_needed", detail::connect<basic_window_get<payload::needed>>},
      {"window_put", detail::connect<window_put>},
      {"schedule", detail::connect<schedule>},
      {"schedule_slices", detail::connect<basic_schedule<payload::slices>>},
      {"schedule_needed", detail::connect<basic_schedule<payload::needed>>},
      {"schedule_on_arrival", detail::connect<basic_schedule<payload::automatic, multiply::on_arrival>>},
      {"schedule_timed",
       detail::connect<basic_schedule<payload::automatic, multiply::at_end, costs::ping_pongs>>},
      {"neighbor", detail::connect<neighbor>},
      {"shared", detail::connect<shared>},
  });

  static constexpr auto names = [] {
    std::array<std::string_view, all.size()> each;
    std::ranges::transform(all, each.begin(), &detail::policy_entry::name);
    return each;
  }();

  /// Calls `use(policy)` with a value of the `rotation_policy` that has this name. "automatic" is `overlap`.
  template <class Use>
  static decltype(auto) with_rotation(std::string_view name, Use&& use) {
    constexpr auto rotating = std::to_array<std::string_view>(
        {"automatic", "overlap", "ring", "window_get", "window_put", "shared"});
    detail::require_known(name, rotating, "policy for a ring of blocks");
    if (name == "ring") return use(ring{});
    if (name == "window_get") return use(window_get{});
    if (name == "window_put") return use(window_put{});
    if (name == "shared") return use(shared{});
    return use(overlap{});
  }

  struct exchange : detail::chosen_exchange {
    exchange(const exchange_pattern& pattern, collective_setup setup)
        : chosen_exchange(make(pattern, setup)) {}

   private:
    static chosen_exchange make(const exchange_pattern& pattern, collective_setup setup) {
      pattern.group().require_same_everywhere(pattern.policy_name, "the communication policy");
      detail::require_known(pattern.policy_name, names, "communication policy");
      const auto& policy = *std::ranges::find(all, pattern.policy_name, &detail::policy_entry::name);
      return {policy.name, policy.connect(pattern, setup)};
    }
  };
};

}  // namespace lacuna::inline LACUNA_ABI::comm
