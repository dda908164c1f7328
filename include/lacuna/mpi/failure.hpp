// Exceptions that travel from the rank that threw them to the others.
#pragma once

#include <exception>
#include <new>
#include <string>

#include <lacuna/core/error.hpp>
#include <lacuna/core/function_ref.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// An exception in a form that can travel: a letter for its type, then its message. Empty for none.
inline std::string packed_failure(function_ref<void()> step) {
  try {
    step();
  } catch (const argument_error& e) {
    return text("a", e.what());
  } catch (const file_error& e) {
    return text("f", e.what());
  } catch (const numeric_error& e) {
    return text("n", e.what());
  } catch (const limit_error& e) {
    return text("l", e.what());
  } catch (const std::bad_alloc&) {
    return "lout of memory";
  } catch (const std::exception& e) {
    return text("e", e.what());
  } catch (...) {
    return "ean exception of unknown type";
  }
  return {};
}

[[noreturn]] inline void throw_packed(const std::string& failure) {
  const std::string message = failure.substr(1);
  if (failure[0] == 'a') throw argument_error(message);
  if (failure[0] == 'f') throw file_error(message);
  if (failure[0] == 'n') throw numeric_error(message);
  if (failure[0] == 'l') throw limit_error(message);
  throw error(message);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
