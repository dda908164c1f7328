// A communication policy that is chosen by name at run time.
#pragma once

#include <array>
#include <string_view>
#include <utility>
#include <variant>

#include <lacuna/core/names.hpp>
#include <lacuna/mpi/comm_overlap.hpp>
#include <lacuna/mpi/comm_ring.hpp>

namespace lacuna::inline LACUNA_ABI::comm {

/// The policy that `matrix_options::comm` names. "automatic" is `overlap`.
struct named {
  static constexpr auto names = std::to_array<std::string_view>({"automatic", "overlap", "ring"});

  /// Calls `use(policy)` with a value of the policy that has this name.
  template <class Use>
  static decltype(auto) with(std::string_view name, Use&& use) {
    detail::require_known(name, names, "communication policy");
    if (name == "ring") return use(ring{});
    return use(overlap{});
  }

  class exchange {
    using plans = std::variant<overlap::exchange, ring::exchange>;

   public:
    explicit exchange(exchange_pattern pattern)
        : plan_(with(std::string(pattern.policy_name), [&]<class Policy>(Policy) {
            return plans(typename Policy::exchange(std::move(pattern)));
          })) {}

    void start(std::span<const std::byte> slice) {
      std::visit([slice](auto& plan) { plan.start(slice); }, plan_);
    }
    std::span<const std::byte> finish() {
      return std::visit([](auto& plan) { return plan.finish(); }, plan_);
    }

   private:
    plans plan_;
  };
};

}  // namespace lacuna::inline LACUNA_ABI::comm
