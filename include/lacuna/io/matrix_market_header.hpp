// The banner and the size line of a Matrix Market file.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include <lacuna/io/line_reader.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The words of a Matrix Market banner.
namespace mtx {

/// A list of entries, or all values column by column.
enum class layout : std::uint8_t { coordinate, array };

/// What a value is. A pattern has none, and reads as ones.
enum class field : std::uint8_t { real, integer, complex, pattern };

/// All but `general` store one triangle.
enum class symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

}  // namespace mtx

/// What a Matrix Market file says of itself.
struct matrix_market_header {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t entries = 0;  ///< in the file, which with a symmetry holds one triangle
  mtx::layout layout = mtx::layout::coordinate;
  mtx::field field = mtx::field::real;
  mtx::symmetry symmetry = mtx::symmetry::general;
};

namespace detail {

inline constexpr std::array<std::string_view, 1> object_words = {"matrix"};
inline constexpr std::array<std::string_view, 2> layout_words = {"coordinate", "array"};
inline constexpr std::array<std::string_view, 4> field_words = {"real", "integer", "complex", "pattern"};
inline constexpr std::array<std::string_view, 4> symmetry_words = {"general", "symmetric", "skew-symmetric",
                                                                   "hermitian"};

}  // namespace detail

namespace mtx {

/// The word as a banner spells it.
constexpr std::string_view name(layout word) {
  return detail::layout_words[static_cast<std::size_t>(word)];
}
constexpr std::string_view name(field word) {
  return detail::field_words[static_cast<std::size_t>(word)];
}
constexpr std::string_view name(symmetry word) {
  return detail::symmetry_words[static_cast<std::size_t>(word)];
}

}  // namespace mtx

namespace detail {

/// What entry (j, i) is if entry (i, j) is `value`.
template <file_value T>
T mirror_value(mtx::symmetry kind, const T& value) {
  return kind == mtx::symmetry::skew_symmetric ? -value
                                               : conjugate_if(kind == mtx::symmetry::hermitian, value);
}

/// The first row that an array file stores of column `col`.
constexpr std::size_t first_stored_row(mtx::symmetry kind, std::size_t col) {
  if (kind == mtx::symmetry::general) return 0;
  return kind == mtx::symmetry::skew_symmetric ? col + 1 : col;
}

inline std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

/// Which of `choices` the next word of a banner is.
inline std::size_t choose_word(scanner& line, std::string_view what,
                               std::span<const std::string_view> choices) {
  const std::string_view typed = line.word(text("the banner's ", what));
  std::string word = lower_case(typed);
  if (word == "double") word = "real";
  if (word == "unsigned-integer") word = "integer";
  const auto choice = std::find(choices.begin(), choices.end(), word);
  if (choice != choices.end()) return static_cast<std::size_t>(choice - choices.begin());
  std::string known;
  for (const std::string_view each : choices) known.append(known.empty() ? "" : " or ").append(each);
  fail<file_error>("the banner's ", what, " is ", quoted_word(typed), ", but must be ", known);
}

/// Finds the banner, below any title and comments, and returns a scanner just after its first word.
inline scanner find_banner(line_reader& lines) {
  constexpr std::size_t most_title_lines = 20;
  std::string near_miss;
  for (std::size_t titles = 0; titles <= most_title_lines;) {
    auto line = lines.next_line();
    if (!line) break;
    if (near_miss.empty() && line->rest_of_line().find("Market") != std::string_view::npos) {
      near_miss = text(", but line ", lines.line(), " is ", quoted_word(line->rest_of_line()));
    }
    std::size_t marks = 0;
    while (line->skip('%')) ++marks;
    if (!line->has_word()) continue;
    if (marks == 0) {
      ++titles;
    } else if (lower_case(line->word("")) == "matrixmarket") {
      scanner ahead = *line;  // after a single %, it may be a comment that only mentions the format
      if (marks > 1 || (ahead.has_word() && lower_case(ahead.word("")) == "matrix")) return *line;
    }
  }
  fail<file_error>(lines.name(),
                   ": there is no Matrix Market banner; the file should start with a line such as ",
                   "'%%MatrixMarket matrix coordinate real general'", near_miss);
}

inline void parse_banner(scanner line, matrix_market_header& header) {
  choose_word(line, "object", object_words);
  header.layout = static_cast<mtx::layout>(choose_word(line, "layout", layout_words));
  header.field = static_cast<mtx::field>(choose_word(line, "field", field_words));
  header.symmetry = static_cast<mtx::symmetry>(choose_word(line, "symmetry", symmetry_words));
  line.require_end("the object, the layout, the field and the symmetry");
  if (header.layout == mtx::layout::array && header.field == mtx::field::pattern) {
    fail<file_error>("an array holds values, so its field cannot be pattern");
  }
}

inline void parse_size_line(scanner line, matrix_market_header& header) {
  const std::size_t rows = header.rows = line.count("the number of rows");
  const std::size_t cols = header.cols = line.count("the number of columns");
  if (header.symmetry != mtx::symmetry::general && rows != cols) {
    fail<file_error>("a ", name(header.symmetry), " matrix must be square, not ", shape_text(rows, cols));
  }
  if (header.layout == mtx::layout::coordinate) {
    header.entries = line.count("the number of entries");
    line.require_end("the numbers of rows, columns and entries");
    return;
  }
  line.require_end("the numbers of rows and columns, since the layout is array");
  if (rows != 0 && cols > std::size_t{std::numeric_limits<std::int64_t>::max()} / rows) {
    fail<limit_error>("a ", shape_text(rows, cols), " array is beyond 64-bit indices");
  }
  header.entries = rows * cols;
  if (header.symmetry == mtx::symmetry::general) return;
  header.entries =
      (header.symmetry == mtx::symmetry::skew_symmetric ? rows * cols - rows : rows * cols + rows) / 2;
}

/// Reads up to and including the size line.
inline matrix_market_header read_header(line_reader& lines) {
  matrix_market_header header;
  const scanner banner = find_banner(lines);
  lines.locate_errors([&] { parse_banner(banner, header); });
  scanner sizes;
  do {
    const auto line = lines.next_line();
    if (!line) fail<file_error>(lines.place(lines.line()), "the file ends before its size line");
    sizes = *line;
  } while (!sizes.has_word());
  lines.locate_errors([&] { parse_size_line(sizes, header); });
  return header;
}

/// The banner, the lines of `comment`, and the size line.
inline std::string header_text(const matrix_market_header& header, std::string_view comment) {
  std::string out = text("%%MatrixMarket matrix ", name(header.layout), " ", name(header.field), " ",
                         name(header.symmetry), "\n");
  const std::string lines = comment.empty() || comment.ends_with('\n') ? text(comment) : text(comment, "\n");
  for (scanner line(lines); !line.done(); line.next_line()) {
    out += text("% ", line.rest_of_line(), "\n");
  }
  out += text(header.rows, " ", header.cols);
  return out + (header.layout == mtx::layout::coordinate ? text(" ", header.entries, "\n") : "\n");
}

}  // namespace detail
}  // namespace lacuna::inline LACUNA_ABI
