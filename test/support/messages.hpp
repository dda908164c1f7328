// Checks on errors, which are cheaper to compile than Catch2's matchers.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include <catch2/catch.hpp>

#include <lacuna/core/error.hpp>
#include <lacuna/core/function_ref.hpp>

namespace support {

/// Checks that `step` throws an `Error` whose message holds each of `phrases`.
template <class Error = lacuna::argument_error>
void check_error(lacuna::function_ref<void()> step, std::initializer_list<std::string_view> phrases) {
  std::string message = "nothing was thrown";
  try {
    step();
  } catch (const Error& error) {
    message = error.what();
  }
  for (const std::string_view phrase : phrases) CHECK_THAT(message, Catch::Contains(std::string(phrase)));
}

}  // namespace support
