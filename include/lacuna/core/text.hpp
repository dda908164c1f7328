// Strings and numbers, joined for messages.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include <lacuna/core/config.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A string or a number in a message. Its type is erased, so that no message compiles code of its own.
class text_part {
 public:
  explicit text_part(std::string_view words) : words_(words) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  [[gnu::cold, gnu::noinline]] explicit text_part(Number value) {
    char* const first = digits_.data();
    if constexpr (std::integral<Number>) {
      words_ = {first, std::to_chars(first, first + digits_.size(), value).ptr};
    } else {
      words_ = {first,
                std::to_chars(first, first + digits_.size(), value, std::chars_format::general, 4).ptr};
    }
  }
  text_part(const text_part&) = delete;

  [[gnu::cold, gnu::noinline]] static std::string join(std::initializer_list<text_part> parts) {
    std::string out;
    for (const text_part& part : parts) out += part.words_;
    return out;
  }

 private:
  std::array<char, 32> digits_;
  std::string_view words_;
};

/// Joins strings and numbers, whatever the locale. Reals keep four digits.
template <class... Parts>
[[gnu::noinline]] std::string text(Parts... parts) {
  return text_part::join({text_part(parts)...});
}

/// "3 x 4", for messages.
inline std::string shape_text(std::size_t rows, std::size_t cols) {
  return text(rows, " x ", cols);
}

/// "(3, 4)", for messages. An index that was negative before it became unsigned shows as it was typed.
inline std::string position_text(std::size_t row, std::size_t col) {
  return text("(", static_cast<std::ptrdiff_t>(row), ", ", static_cast<std::ptrdiff_t>(col), ")");
}

}  // namespace lacuna::inline LACUNA_ABI::detail
