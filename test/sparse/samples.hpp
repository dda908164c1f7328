// The shapes that every format and precision is tried on.
#pragma once

#include <string>
#include <vector>

#include "support/random_matrices.hpp"

namespace support {

struct sample {
  std::string name;
  pattern shape;
  values kind = values::general;
  /// Whether it has too many diagonals for `diag` to store.
  bool shapeless = false;
};

/// A 7-point stencil, with enough entries for three threads.
inline pattern stencil(std::size_t rows = 5003, std::size_t cols = 5003) {
  return banded(rows, cols, {-410, -19, -1, 0, 1, 19, 410});
}

inline std::vector<sample> chosen_samples() {
  const pattern long_row = with_long_row(banded(17'011, 17'011, {0}), 9000, 17'000);
  pattern far_apart = with_strays(banded(9001, 70'001, {0, 2, 30'000}), 10);
  far_apart.places.insert(far_apart.places.end(), {{0, 65'535}, {256, 256 + 65'536}, {9000, 70'000}});
  std::vector<sample> out{
      {"0 x 0", {0, 0}, values::symmetric},
      {"0 x 5", {0, 5}},
      {"5 x 0", {5, 0}},
      {"1 x 1", banded(1, 1, {0}), values::symmetric},
      {"no entries", {300, 300}, values::symmetric},
      {"full", blocked(33, 33, 33, 1), values::hermitian},
      {"wide", scattered(13, 300, 20)},
      {"tall", scattered(301, 11, 2)},
      {"one corner each", {70, 70, {{0, 69}, {69, 0}}}, values::hermitian},
      {"symmetric stencil", stencil(), values::symmetric},
      {"Hermitian stencil with holes and strays", mirrored(with_strays(thinned(stencil(), 50), 40)),
       values::hermitian},
      {"constant stencil", stencil(), values::constant},
      {"tall stencil with empty rows", with_empty_rows(stencil(6100, 5501), 1000, 1300)},
      {"blocks with holes and a long row", with_long_row(thinned(blocked(2003, 2110, 4, 5), 40), 77, 900),
       values::general, true},
      {"symmetric blocks", mirrored(blocked(2002, 2002, 3, 3)), values::symmetric, true},
      {"scattered with empty rows", with_empty_rows(scattered(4099, 3001, 9), 250, 800), values::general,
       true},
      {"scattered and Hermitian", mirrored(scattered(3001, 3001, 6)), values::hermitian, true},
      {"scattered and constant", scattered(4099, 4099, 9), values::constant, true},
      {"a long row", long_row},
      {"a long row and column", mirrored(long_row), values::hermitian},
      {"columns far apart", far_apart},
      {"scattered far apart", scattered(1100, 70'001, 4), values::general, true},
      {"a few rows", scattered(3, 9000, 400), values::general, true},
  };
  for (const std::size_t size : {2U, 3U, 4U, 5U, 6U, 8U})
    out.push_back({"blocks of " + std::to_string(size), blocked(241, 250, size, 6)});
  return out;
}

/// A small matrix whose size, structure and kind of values all follow from `seed`.
inline sample random_sample(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto kind = static_cast<values>(random() % 4);
  const bool square = kind == values::symmetric || kind == values::hermitian;
  const std::size_t rows = 1 + random() % (seed % 4 == 0 ? 300 : 70);
  const std::size_t cols = square ? rows : 1 + random() % 90;
  std::vector<std::ptrdiff_t> offsets(1 + random() % 5);
  for (auto& offset : offsets) offset = static_cast<std::ptrdiff_t>(random() % (rows + cols) - rows);
  pattern shape =
      seed % 3 == 0 ? banded(rows, cols, offsets) : blocked(rows, cols, 1 + random() % 5, 2, seed);
  shape = with_strays(thinned(shape, 2 + random() % 30), seed % 5, seed);
  return {"seed " + std::to_string(seed), square ? mirrored(shape) : shape, kind};
}

}  // namespace support
