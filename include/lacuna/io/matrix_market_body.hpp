// The entries of a Matrix Market file, and the other triangle that a symmetry implies.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <lacuna/io/matrix_market_header.hpp>
#include <lacuna/io/record_reader.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Reads a 1-based index, and returns it 0-based.
inline std::size_t scan_index(scanner& line, std::string_view what, std::size_t size) {
  const std::size_t index = line.count(what);
  if (index - 1 >= size) [[unlikely]] {
    if (index == 0) fail<file_error>(what, " is 0, but Matrix Market indices start at 1");
    fail<file_error>(what, " is ", index, ", but the size line allows 1 to ", size);
  }
  return index - 1;
}

/// Reads the rest of an entry's line.
template <file_value T>
T scan_value(scanner& line, mtx::field field) {
  if (field == mtx::field::pattern) {
    line.require_end("two indices, since the banner says pattern");
    return T(1);
  }
  T value = line.real<real_t<T>>("the value");
  if constexpr (complex_number<T>) {
    if (field == mtx::field::complex) value.imag(line.real<real_t<T>>("the imaginary part"));
  }
  line.require_end(field == mtx::field::complex ? "one complex entry" : "one real entry");
  return value;
}

/// The values of an array file, in its order.
template <file_value T>
std::vector<T> read_stored_values(record_reader& body, const matrix_market_header& header) {
  std::vector<T> values;
  values.reserve(body.plausible_count());
  body.read<T>([field = header.field](scanner& line) { return scan_value<T>(line, field); },
               [&](std::span<const T> some) { values.insert(values.end(), some.begin(), some.end()); });
  return values;
}

/// The entries that a file stores, in its order, with room for their mirror images.
template <file_value T>
triplets<T> read_stored_entries(record_reader& body, const matrix_market_header& header) {
  triplets<T> entries(header.rows, header.cols);
  entries.reserve(body.plausible_count() * (header.symmetry == mtx::symmetry::general ? 1 : 2));
  if (header.layout == mtx::layout::array) {
    std::size_t col = 0;
    std::size_t row = first_stored_row(header.symmetry, col);
    for (const T& value : read_stored_values<T>(body, header)) {
      entries.add(row, col, value);
      if (++row == header.rows) row = first_stored_row(header.symmetry, ++col);
    }
    return entries;
  }
  body.read<triplet<T>>(
      [header](scanner& line) {
        return triplet<T>{scan_index(line, "the row index", header.rows),
                          scan_index(line, "the column index", header.cols),
                          scan_value<T>(line, header.field)};
      },
      [&](std::span<const triplet<T>> some) {
        std::copy(some.begin(), some.end(), entries.extend(some.size()).begin());
      });
  return entries;
}

/// Where an entry lies, and its number in the file.
struct numbered_place {
  std::size_t row;
  std::size_t col;
  std::size_t number;

  [[nodiscard]] auto folded() const { return std::pair(std::min(row, col), std::max(row, col)); }
};

/// Throws at the first entry whose mirror image came earlier: it may be a copy, or be meant to add up.
inline void require_no_mirror_pairs(std::vector<numbered_place> places, const record_reader& body,
                                    mtx::symmetry kind) {
  std::sort(places.begin(), places.end(), [](const numbered_place& a, const numbered_place& b) {
    return std::pair(a.folded(), a.number) < std::pair(b.folded(), b.number);
  });
  std::size_t second = 0;
  for (std::size_t k = 1; k < places.size(); ++k) {
    const bool mirrored = places[k].row == places[k - 1].col && places[k].col == places[k - 1].row;
    if (mirrored && (second == 0 || places[k].number < places[second].number)) second = k;
  }
  if (second == 0) return;
  const auto [i, j, number] = places[second];
  fail<file_error>(body.place(number), "entry ", position_text(i + 1, j + 1), " is ambiguous, since line ",
                   body.line_of(places[second - 1].number), " holds ", position_text(j + 1, i + 1),
                   " and the banner says ", name(kind), "; keep one triangle, or say general");
}

/// Appends the mirror image of each entry off the diagonal. Entries may lie in either triangle.
template <file_value T>
void add_mirror_images(triplets<T>& entries, const record_reader& body, mtx::symmetry kind) {
  const std::size_t stored = entries.size();
  std::size_t above = 0;
  for (std::size_t k = 0; k < stored; ++k) {
    const triplet<T> e = entries[k];
    const T mirrored = mirror_value(kind, e.value);
    if (e.row != e.col) {
      entries.add(e.col, e.row, mirrored);
      above += e.row < e.col ? 1 : 0;
    } else if (mirrored != e.value && is_finite(e.value)) {
      fail<file_error>(body.place(k), "the diagonal of a ", name(kind), " matrix must be ",
                       kind == mtx::symmetry::hermitian ? "real" : "zero");
    }
  }
  if (above == 0 || stored + above == entries.size()) return;

  std::vector<numbered_place> places;
  places.reserve(entries.size() - stored);
  for (std::size_t k = 0; k < stored; ++k) {
    if (entries[k].row != entries[k].col) places.push_back({entries[k].row, entries[k].col, k});
  }
  require_no_mirror_pairs(std::move(places), body, kind);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
