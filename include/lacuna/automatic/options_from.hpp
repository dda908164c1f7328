// A solver's options from a string, such as an input deck or an environment variable holds.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <lacuna/automatic/named_method.hpp>
#include <lacuna/automatic/named_preconditioner.hpp>
#include <lacuna/io/number_text.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Calls `visit(name, member)` on each option that words can set.
void for_each_option(solve_options& options, const auto& visit) {
  visit("rtol", options.rtol);
  visit("atol", options.atol);
  visit("max_iterations", options.max_iterations);
  visit("restart", options.restart);
  visit("patience", options.patience);
  visit("method", options.method);
  visit("precond", options.precond);
  visit("memory_budget", options.memory_budget);
  visit("zero_guess", options.zero_guess);
  visit("history", options.history);
  visit("inner_rtol", options.inner_rtol);
}

inline void set_option(solve_options& options, std::string name, std::string_view value) {
  std::ranges::replace(name, '-', '_');
  std::vector<std::string_view> names;
  for_each_option(options, [&](std::string_view each, const auto&) { names.push_back(each); });
  require_known(name, names, "option");
  if (value.empty()) fail<argument_error>("the option ", name, " has no value");
  try {
    for_each_option(options, [&]<class Type>(std::string_view each, Type& member) {
      if (each != name) return;
      if constexpr (std::same_as<Type, double>) member = parse_real<double>(value);
      if constexpr (std::same_as<Type, option_count>) member = parse_count(value, "the value");
      if constexpr (std::same_as<Type, std::string>) member = value;
      if constexpr (std::same_as<Type, bool>) {
        require_known(value, std::to_array<std::string_view>({"true", "false"}), "value");
        member = value == "true";
      }
    });
  } catch (const error& cause) {
    fail<argument_error>("the option ", name, ": ", cause.what());
  }
}

}  // namespace detail

/// Sets the options that `words` names, as in "rtol=1e-10 method=gmres" or "--rtol 1e-10, --max-iterations
/// 50".
inline solve_options options_from(std::string_view words, solve_options options = {}) {
  const auto next = [&] {
    words.remove_prefix(std::min(words.size(), words.find_first_not_of(" \t\r\n,;=")));
    std::size_t end = std::min(words.size(), words.find_first_of(" \t\r\n,;="));
    // A decimal comma stays in its word, to be refused there.
    while (end + 1 < words.size() && words[end] == ',' && words[end + 1] >= '0' && words[end + 1] <= '9')
      end = std::min(words.size(), words.find_first_of(" \t\r\n,;=", end + 1));
    return std::exchange(words, words.substr(end)).substr(0, end);
  };
  for (std::string_view name = next(); !name.empty(); name = next())
    detail::set_option(options, std::string(name.substr(std::min(name.size(), name.find_first_not_of('-')))),
                       next());
  detail::require_known(options.method, method_names, "method");
  detail::require_known(options.precond, precond_names, "preconditioner");
  detail::require_valid(options);
  return options;
}

}  // namespace lacuna::inline LACUNA_ABI
