// Choices that are made by name at run time.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include <lacuna/core/error.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// "a, b, c".
inline std::string listed(std::span<const std::string_view> names) {
  std::string all;
  for (const std::string_view name : names) all.append(all.empty() ? "" : ", ").append(name);
  return all;
}

/// Throws, listing the known names, unless `name` is one. `kind` says what they name.
inline void require_known(std::string_view name, std::span<const std::string_view> known,
                          std::string_view kind) {
  if (std::ranges::find(known, name) == known.end()) {
    fail<argument_error>("unknown ", kind, " '", name, "'; the known ones are ", listed(known));
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
