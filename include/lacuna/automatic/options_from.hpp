// A solver's options from a string, such as an input deck or an environment variable holds.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <variant>

#include <lacuna/automatic/named_method.hpp>
#include <lacuna/automatic/named_preconditioner.hpp>
#include <lacuna/io/number_text.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

inline void set_option(solve_options& options, std::string name, std::string_view value) {
  using o = solve_options;
  using member = std::variant<double o::*, option_count o::*, std::string o::*, bool o::*>;
  static constexpr auto all =
      std::to_array<std::pair<std::string_view, member>>({{"rtol", &o::rtol},
                                                          {"atol", &o::atol},
                                                          {"max_iterations", &o::max_iterations},
                                                          {"restart", &o::restart},
                                                          {"patience", &o::patience},
                                                          {"method", &o::method},
                                                          {"precond", &o::precond},
                                                          {"memory_budget", &o::memory_budget},
                                                          {"zero_guess", &o::zero_guess},
                                                          {"history", &o::history},
                                                          {"inner_rtol", &o::inner_rtol}});
  std::array<std::string_view, all.size()> names;
  std::ranges::transform(all, names.begin(), [](const auto& each) { return each.first; });
  std::ranges::replace(name, '-', '_');
  require_known(name, names, "option");
  if (value.empty()) fail<argument_error>("the option ", name, " has no value");
  const auto set = [&]<class Type>(Type o::*which) {
    if constexpr (std::same_as<Type, double>) options.*which = parse_real<double>(value);
    if constexpr (std::same_as<Type, option_count>) options.*which = parse_count(value, "the value");
    if constexpr (std::same_as<Type, std::string>) options.*which = value;
    if constexpr (std::same_as<Type, bool>) {
      require_known(value, std::to_array<std::string_view>({"true", "false"}), "value");
      options.*which = value == "true";
    }
  };
  try {
    std::visit(set, all[static_cast<std::size_t>(std::ranges::find(names, name) - names.begin())].second);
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
