// Seeded patterns of many shapes, and values for them.
//
// Values are non-zero multiples of 1/8 up to 4. Every storage type holds them and every compute type sums
// their products without rounding, so a result can be compared with its reference by ==.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace support {

/// The places of a matrix's entries, in any order and perhaps more than once.
struct pattern {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<std::pair<std::size_t, std::size_t>> places = {};
};

/// Whole diagonals, each given as column minus row.
inline pattern banded(std::size_t rows, std::size_t cols, const std::vector<std::ptrdiff_t>& offsets) {
  pattern out{rows, cols};
  for (std::size_t i = 0; i < rows; ++i) {
    for (const std::ptrdiff_t offset : offsets) {
      const std::size_t j = i + static_cast<std::size_t>(offset);
      if (j < cols) out.places.emplace_back(i, j);
    }
  }
  return out;
}

/// `base` and up to `count` more entries, anywhere.
inline pattern with_strays(pattern base, std::size_t count, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  for (std::size_t k = 0; k < count && base.rows * base.cols != 0; ++k) {
    const std::size_t i = random() % base.rows;
    base.places.emplace_back(i, random() % base.cols);
  }
  return base;
}

/// About `per_row` entries in a row, anywhere.
inline pattern scattered(std::size_t rows, std::size_t cols, std::size_t per_row, std::uint64_t seed = 1) {
  return with_strays({rows, cols}, rows * per_row, seed);
}

/// About `per_row` full blocks in a block row, anywhere. The matrix's edges cut the last ones.
inline pattern blocked(std::size_t rows, std::size_t cols, std::size_t size, std::size_t per_row,
                       std::uint64_t seed = 1) {
  pattern out{rows, cols};
  for (const auto& [r, c] :
       scattered((rows + size - 1) / size, (cols + size - 1) / size, per_row, seed).places) {
    for (std::size_t i = r * size; i < std::min(rows, (r + 1) * size); ++i) {
      for (std::size_t j = c * size; j < std::min(cols, (c + 1) * size); ++j) out.places.emplace_back(i, j);
    }
  }
  return out;
}

/// `base` with entries in the first `length` columns of a row.
inline pattern with_long_row(pattern base, std::size_t row, std::size_t length) {
  for (std::size_t j = 0; j < length; ++j) base.places.emplace_back(row, j);
  return base;
}

/// `base` without the entries of the rows `first` to `last - 1`.
inline pattern with_empty_rows(pattern base, std::size_t first, std::size_t last) {
  std::erase_if(base.places, [&](const auto& place) { return place.first >= first && place.first < last; });
  return base;
}

/// `base` without one in `every` of its entries. A symmetric pattern stays so.
inline pattern thinned(pattern base, std::size_t every) {
  std::erase_if(base.places, [&](const auto& place) {
    return (((place.first + 3) * (place.second + 3) * 0x9e37'79b9'7f4a'7c15) >> 40U) % every == 0;
  });
  return base;
}

/// A square `base` and its mirror image.
inline pattern mirrored(pattern base) {
  for (std::size_t k = base.places.size(); k-- > 0;) {
    const auto [i, j] = base.places[k];
    base.places.emplace_back(j, i);
  }
  return base;
}

/// The value that `key` and `seed` stand for.
template <class T>
T exact_value(std::uint64_t key, std::uint64_t seed) {
  std::uint64_t hash = (key + 1) * 0x9e37'79b9'7f4a'7c15 + seed * 0x6a09'e667'f3bc'c909;
  hash = (hash ^ hash >> 31U) * 0xbb67'ae85'84ca'a73b;
  const auto part = [](std::uint64_t bits) {
    return static_cast<lacuna::real_t<T>>(static_cast<double>(bits % 32 + 1) / (bits % 64 < 32 ? 8 : -8));
  };
  if constexpr (lacuna::complex_number<T>) {
    return {part(hash >> 58U), part(hash >> 50U)};
  } else {
    return part(hash >> 58U);
  }
}

template <class T>
std::vector<T> exact_vector(std::size_t size, std::uint64_t seed = 1) {
  std::vector<T> out(size);
  for (std::size_t i = 0; i < size; ++i) out[i] = exact_value<T>(i, ~seed);
  return out;
}

/// How the values of a matrix are related. `constant` gives one to the diagonal and one to all the rest.
enum class values : std::uint8_t { general, symmetric, hermitian, constant };

/// One triplet for each place of a pattern, sorted by row and then by column.
template <class T>
lacuna::triplets<T> with_values(pattern shape, values kind = values::general, std::uint64_t seed = 1) {
  std::sort(shape.places.begin(), shape.places.end());
  shape.places.erase(std::unique(shape.places.begin(), shape.places.end()), shape.places.end());
  lacuna::triplets<T> out(shape.rows, shape.cols);
  for (const auto& [i, j] : shape.places) {
    std::uint64_t key = kind == values::general || i > j ? i << 32U | j : j << 32U | i;
    if (kind == values::constant) key = i == j ? 0 : 1;
    T value = exact_value<T>(key, seed);
    if constexpr (lacuna::complex_number<T>) {
      if (kind == values::hermitian && i <= j) value.imag(i == j ? 0 : -value.imag());
    }
    out.add(i, j, value);
  }
  return out;
}

/// Triplets written out in a test.
template <class T = double>
lacuna::triplets<T> listed(std::size_t rows, std::size_t cols,
                           std::initializer_list<lacuna::triplet<T>> entries) {
  lacuna::triplets<T> out(rows, cols);
  for (const auto& t : entries) out.add(t.row, t.col, t.value);
  return out;
}

/// Triplets that are sorted and have no duplicates, as compressed rows of `To`. It spares a test the time
/// that assembly takes to compile.
template <class To, class T>
lacuna::compressed_rows<To> rows_of(const lacuna::triplets<T>& entries) {
  lacuna::compressed_rows<To> out{{.rows = entries.rows(), .cols = entries.cols()}};
  for (const auto& t : entries) {
    out.offsets.resize(t.row + 1, static_cast<lacuna::local_index>(out.columns.size()));
    out.columns.push_back(static_cast<lacuna::local_index>(t.col));
    out.values.push_back(static_cast<To>(t.value));
  }
  out.offsets.resize(out.rows + 1, static_cast<lacuna::local_index>(out.columns.size()));
  return out;
}

}  // namespace support
