// What the command line asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <lacuna/krylov/result.hpp>

namespace cli {

enum class command : std::uint8_t { print, solve, multiply, info };

struct request {
  command action = command::print;
  /// What `command::print` prints: the help or the version.
  std::string message;

  std::string matrix;
  std::string operand;
  std::optional<std::string> rhs;
  std::optional<std::string> output;
  lacuna::solve_options solver;
  std::size_t repeat = 1;

  std::string format = "automatic";
  std::string storage = "automatic";
  std::string comm = "automatic";
  std::size_t threads = 0;
  double max_fill = 0;
  bool json = false;
};

/// What the parser must know of the library. It is passed in, so that the parser need not compile it.
struct vocabulary {
  using names = std::span<const std::string_view>;
  names methods;
  names preconds;
  names formats;
  names storages;
  names comms;
  names problems;
  double max_fill;
  std::size_t max_threads;
  std::string version;
};

/// Throws `lacuna::argument_error` for anything that it does not understand.
request parse_arguments(int argc, char** argv, const vocabulary& known);

}  // namespace cli
