// Writes a model problem or a Matrix Market file as the plain arrays that every contestant loads, and
// prints its sizes as JSON. It assembles them itself, so that the checks do not rest on lacuna's assembly.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <numeric>

#include <lacuna/gallery/gallery.hpp>
#include <lacuna/io/matrix_market_read.hpp>

#include "untuned.hpp"
#include "workload.hpp"

namespace {

using entry = lacuna::triplet<double>;

bool before(const entry& a, const entry& b) {
  return a.row != b.row ? a.row < b.row : a.col < b.col;
}

std::vector<entry> sorted_and_summed(const lacuna::triplets<double>& given) {
  std::vector<entry> all(given.begin(), given.end());
  if (!std::ranges::is_sorted(all, before)) std::ranges::stable_sort(all, before);
  std::size_t kept = 0;
  for (const entry& next : all) {
    if (kept > 0 && !before(all[kept - 1], next)) {
      all[kept - 1].value += next.value;
    } else {
      all[kept++] = next;
    }
  }
  all.resize(kept);
  return all;
}

bool is_symmetric(const std::vector<entry>& all, const std::vector<std::int32_t>& offsets) {
  return std::ranges::all_of(all, [&](const entry& e) {
    const auto last = all.begin() + offsets[e.col + 1];
    const auto mirror = std::lower_bound(all.begin() + offsets[e.col], last, entry{e.col, e.row, 0}, before);
    return mirror != last && mirror->col == e.row && mirror->value == e.value;
  });
}

/// The size of the blocks that take the fewest bytes, at 8 a value and 4 a block.
std::size_t best_block(const std::vector<entry>& all, std::size_t rows, std::size_t cols) {
  std::size_t best = 1;
  std::size_t least = all.size() * 12;
  for (std::size_t size = 2; size <= 8; ++size) {
    if (rows % size != 0 || cols % size != 0) continue;
    std::vector<std::size_t> last_seen_in(cols / size, rows);
    std::size_t bytes = 0;
    for (const entry& e : all) {
      if (std::exchange(last_seen_in[e.col / size], e.row / size) != e.row / size)
        bytes += 8 * size * size + 4;
    }
    if (bytes < least) std::tie(best, least) = std::pair(size, bytes);
  }
  return best;
}

lacuna::triplets<double> entries_of(const std::string& source) {
  if (std::filesystem::exists(source)) return lacuna::read_matrix_market(source);
  const std::size_t colon = source.find(':');
  const auto found = bench::untuned::generators.find(source.substr(0, colon));
  return found == bench::untuned::generators.end() ? lacuna::gallery::generate(source)
                                                   : found->second(std::stod(source.substr(colon + 1)));
}

void prepare(const std::string& source, const std::string& target) {
  const auto given = entries_of(source);
  if (std::max({given.rows(), given.cols(), given.size()}) > std::numeric_limits<std::int32_t>::max()) {
    throw std::length_error("the peers' indices have 32 bits, which is too few for " + source);
  }
  const std::vector<entry> all = sorted_and_summed(given);
  std::vector<double> values;
  std::vector<std::int32_t> offsets(given.rows() + 1);
  std::vector<std::int32_t> columns;
  for (const entry& e : all) {
    values.push_back(e.value);
    columns.push_back(static_cast<std::int32_t>(e.col));
    ++offsets[e.row + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  const bench::workload_header header{given.rows(), given.cols(), all.size(),
                                      best_block(all, given.rows(), given.cols())};

  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(target, std::ios::binary);
  for (const auto bytes : {as_bytes(std::span(&header, 1)), as_bytes(std::span(values)),
                           as_bytes(std::span(offsets)), as_bytes(std::span(columns))}) {
    out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  out.close();
  std::cout << R"({"rows":)" << header.rows << R"(,"cols":)" << header.cols << R"(,"entries":)"
            << header.entries << R"(,"block":)" << header.block << R"(,"symmetric":)" << std::boolalpha
            << (header.rows == header.cols && is_symmetric(all, offsets)) << "}\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: bench_prepare MATRIX OUTPUT");
  prepare(argv[1], argv[2]);
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
