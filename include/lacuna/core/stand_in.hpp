// How a wrong policy comes to be named in one line.
//
// Each axis has a `checked_` template. Its `type` is the policy, or else a valid one that keeps other errors
// away, while its `require()` names the fault in plain words. Asserting the concept itself would make g++
// repeat each unmet requirement as an error.
#pragma once

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The base of a general template `Class`, whose specialisation on the concepts serves all valid policies.
template <template <class...> class Class, class... Checked>
class stand_in : public Class<typename Checked::type...> {
  using valid = Class<typename Checked::type...>;

 public:
  using valid::valid;
  ~stand_in() { (Checked::require(), ...); }
};

}  // namespace lacuna::inline LACUNA_ABI::detail
