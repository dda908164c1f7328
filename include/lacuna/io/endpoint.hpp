// Where readers and writers find their bytes: a path or a stream.
#pragma once

#include <unistd.h>

#include <concepts>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <system_error>
#include <utility>

#include <lacuna/core/error.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A path, or a stream that must outlive its use. Either converts to this at the call.
template <class Stream>
struct file_or_stream {
  template <std::convertible_to<std::filesystem::path> Path>
  file_or_stream(Path file) : path(std::move(file)) {}  // NOLINT(*-explicit-*)
  file_or_stream(Stream& open) : stream(&open) {}       // NOLINT(*-explicit-*)

  /// What messages call it.
  [[nodiscard]] std::string name() const { return stream != nullptr ? "<stream>" : path.string(); }

  std::filesystem::path path;
  Stream* stream = nullptr;
};

using input_file = file_or_stream<std::istream>;
using output_file = file_or_stream<std::ostream>;

namespace detail {

/// Throws a `file_error` for the system's error `code`, as in "a.mtx: cannot open: Permission denied".
[[noreturn]] inline void fail_system(std::string_view name, std::string_view action, int code) {
  fail<file_error>(name, ": cannot ", action, ": ", std::generic_category().message(code));
}

/// Owns a POSIX file descriptor.
class descriptor {
 public:
  descriptor() = default;
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() { close(); }

  /// Takes over the result of `open`, and says whether that succeeded.
  bool adopt(int number) { return (number_ = number) >= 0; }

  /// False if the system reports a write that failed late.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
