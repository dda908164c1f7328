// The error family, and the checks that many calls share.
#pragma once

#include <concepts>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>

#include <lacuna/core/text.hpp>

// Outside the inline namespace, so that any file catches what a differently built one throws.
namespace lacuna {

/// The base of all that the library throws.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrong shape, index or option, or one vector passed as both input and output.
class argument_error : public error {
 public:
  using error::error;
};

/// A file that cannot be opened, parsed or written.
class file_error : public error {
 public:
  using error::error;
};

/// Values that an operation cannot work with: a zero pivot, or an entry too large for its storage.
class numeric_error : public error {
 public:
  using error::error;
};

/// A job past a stated limit: the index type, the machine's memory or a format's fill.
class limit_error : public error {
 public:
  using error::error;
};

}  // namespace lacuna

namespace lacuna::inline LACUNA_ABI::detail {

template <class Error>
[[noreturn, gnu::cold, gnu::noinline]] void throw_joined(std::initializer_list<text_part> parts) {
  throw Error(text_part::join(parts));
}

/// Throws an `Error` whose message is `text(parts...)`.
template <std::derived_from<error> Error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  throw_joined<Error>({text_part(parts)...});
}

inline void require_inside(std::size_t row, std::size_t col, std::size_t rows, std::size_t cols) {
  if (row >= rows || col >= cols) [[unlikely]] {
    fail<argument_error>("entry ", position_text(row, col), " is out of range for a ", shape_text(rows, cols),
                         " matrix; indices start at 0");
  }
}

/// For sizes that may have been negative before they became unsigned.
inline void require_sizes(std::size_t rows, std::size_t cols) {
  if (static_cast<std::ptrdiff_t>(rows | cols) < 0)
    fail<argument_error>("a matrix cannot have the negative size ", position_text(rows, cols));
}

/// `purpose` starts the message.
inline void require_square(std::size_t rows, std::size_t cols, std::string_view purpose) {
  if (rows != cols) fail<argument_error>(purpose, " needs a square matrix, not ", shape_text(rows, cols));
}

inline void require_factors(std::size_t a_rows, std::size_t a_cols, std::size_t b_rows, std::size_t b_cols) {
  if (a_cols != b_rows) {
    fail<argument_error>("cannot multiply a ", shape_text(a_rows, a_cols), " matrix by a ",
                         shape_text(b_rows, b_cols), " one");
  }
}

inline void require_summands(std::size_t a_rows, std::size_t a_cols, std::size_t b_rows, std::size_t b_cols) {
  if (a_rows != b_rows || a_cols != b_cols)
    fail<argument_error>("cannot add a ", shape_text(a_rows, a_cols), " matrix and a ",
                         shape_text(b_rows, b_cols), " one");
}

/// A fault in one entry. It keeps the place apart, so that a rank can restate it in global indices.
class entry_error : public numeric_error {
 public:
  [[gnu::cold, gnu::noinline]] entry_error(std::size_t row, std::size_t col, const std::string& fault)
      : numeric_error(text("entry ", position_text(row, col), " ", fault)),
        row_(row),
        col_(col),
        fault_(fault) {}

  [[nodiscard]] std::size_t row() const { return row_; }
  [[nodiscard]] std::size_t col() const { return col_; }
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  std::size_t row_;
  std::size_t col_;
  std::string fault_;
};

/// Runs `step` on a block whose corner is (`row`, `col`), and restates an `entry_error` for the whole.
template <class Step>
decltype(auto) within_block(std::size_t row, std::size_t col, const Step& step) {
  try {
    return step();
  } catch (const entry_error& e) {
    throw entry_error(row + e.row(), col + e.col(), e.fault());
  }
}

}  // namespace lacuna::inline LACUNA_ABI::detail
