// A workload as a list of triplets to assemble.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "workload.hpp"

namespace bench {

/// A triplet, with the accessors that Eigen asks for.
struct entry {
  std::int32_t i;
  std::int32_t j;
  double a;

  [[nodiscard]] std::int32_t row() const { return i; }
  [[nodiscard]] std::int32_t col() const { return j; }
  [[nodiscard]] double value() const { return a; }
};

/// Like a loop over finite elements, this adds to several nearby rows at a time and to each entry twice:
/// element k brings half of row k and half of column k.
inline std::vector<entry> by_elements(const std::vector<entry>& entries, std::size_t elements) {
  std::vector<std::size_t> next(elements + 1);
  const auto place = [&](std::int32_t element) -> auto& { return next[static_cast<std::size_t>(element)]; };
  for (const entry& e : entries) {
    ++place(e.i + 1);
    ++place(e.j + 1);
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<entry> halves(next.back());
  for (const entry& e : entries) {
    halves[place(e.i)++] = {e.i, e.j, e.a / 2};
    halves[place(e.j)++] = {e.i, e.j, e.a - e.a / 2};
  }
  return halves;
}

/// `order` is "ordered", "shuffled" or "elements".
inline std::vector<entry> entries_of(const workload& a, const std::string& order) {
  std::vector<entry> entries;
  entries.reserve(a.entries);
  a.for_each_entry(0, a.rows, [&](std::size_t i, std::size_t j, double value) {
    entries.push_back({static_cast<std::int32_t>(i), static_cast<std::int32_t>(j), value});
  });
  if (order == "elements") return by_elements(entries, std::max(a.rows, a.cols));
  if (order == "shuffled") std::ranges::shuffle(entries, std::mt19937_64(1));
  return entries;
}

}  // namespace bench
