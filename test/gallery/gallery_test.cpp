#include <algorithm>
#include <bit>
#include <catch2/catch.hpp>
#include <cmath>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <lacuna/gallery/gallery.hpp>

namespace lc = lacuna;
namespace gallery = lacuna::gallery;

namespace {

using place = std::pair<std::size_t, std::size_t>;
using entry_map = std::map<place, double>;

entry_map map_of(const lc::triplets<double>& a) {
  entry_map entries;
  for (const auto& e : a) entries[{e.row, e.col}] = e.value;
  return entries;
}

std::uint64_t digest(const lc::triplets<double>& a, std::uint64_t sum = 0) {
  for (const auto& e : a)
    sum = (sum * 31 + e.row) * 1'000'003 + e.col * 7 + std::bit_cast<std::uint64_t>(e.value);
  return sum;
}

bool exactly_symmetric(const entry_map& a) {
  return std::all_of(a.begin(), a.end(), [&](const auto& e) {
    return a.at({e.first.second, e.first.first}) == e.second;
  });
}

std::vector<double> field_of(const gallery::grid& size) {
  std::vector<double> k(size.cells());
  lc::detail::fill_field(size, 1, {0, k.size()}, k.data());
  return k;
}

/// The definition, entry by entry. `steps` is the most axes along which a neighbour may differ.
entry_map stencil_reference(const gallery::grid& size, const std::vector<double>& k, int steps,
                            double lower) {
  const auto [nx, ny, nz] = size;
  entry_map a;
  for (std::size_t cell = 0; cell < k.size(); ++cell) {
    for (int point = 0; point < 27; ++point) {
      const int dx = point % 3 - 1;
      const int dy = point / 3 % 3 - 1;
      const int dz = point / 9 - 1;
      if (point == 13 || dx * dx + dy * dy + dz * dz > steps) continue;
      const std::size_t x = cell % nx + static_cast<std::size_t>(dx);
      const std::size_t y = cell / nx % ny + static_cast<std::size_t>(dy);
      const std::size_t z = cell / nx / ny + static_cast<std::size_t>(dz);
      const std::size_t other = x < nx && y < ny && z < nz ? x + nx * (y + ny * z) : cell;
      const double weight = (point < 13 ? lower : 1) * 2 / (1 / k[cell] + 1 / k[other]);
      a[{cell, cell}] += weight;
      if (other != cell) a[{cell, other}] = -weight;
    }
  }
  return a;
}

bool agree(const entry_map& a, const entry_map& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const auto& e, const auto& f) {
    return e.first == f.first && std::abs(e.second - f.second) <= 1e-14 * std::abs(f.second);
  });
}

struct moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double x) {
    count += 1;
    sum += x;
    squares += x * x;
  }
  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] double root_mean_square() const { return std::sqrt(squares / count); }
};

}  // namespace

TEST_CASE("the stencils follow their definition") {
  for (const gallery::grid& size : {gallery::grid{5, 4, 3}, {1, 6, 2}, {3, 1, 4}, {1, 1, 1}}) {
    CAPTURE(size.nx, size.ny, size.nz);
    const auto k = field_of(size);
    CHECK(map_of(gallery::poisson7(size)) == stencil_reference(size, std::vector(k.size(), 1.0), 1, 1));
    CHECK(agree(map_of(gallery::diffusion7(size)), stencil_reference(size, k, 1, 1)));
    CHECK(agree(map_of(gallery::convection7(size)), stencil_reference(size, k, 1, 1.5)));
    CHECK(agree(map_of(gallery::stencil27(size)), stencil_reference(size, k, 3, 1)));
  }
  auto flat = stencil_reference({4, 3}, std::vector(12, 1.0), 1, 1);
  for (std::size_t i = 0; i < 12; ++i) flat[{i, i}] = 4;
  CHECK(map_of(gallery::poisson5({4, 3})) == flat);
  CHECK(gallery::poisson5(7).rows() == 49);
}

TEST_CASE("log k has mean 0, deviation 2 and the correlation of smoothing over 2 cells") {
  constexpr std::size_t side = 70;  // more than one tile
  const auto k = field_of(side);
  moments log_k;
  for (const double value : k) log_k.add(std::log(value));
  CHECK(std::abs(log_k.mean()) < 0.15);
  CHECK(log_k.root_mean_square() == Approx(2).epsilon(0.05));
  for (const std::size_t stride : {std::size_t{1}, side, side * side}) {
    moments products;
    for (std::size_t i = 2 * stride; i < k.size(); ++i)
      products.add(std::log(k[i]) * std::log(k[i - 2 * stride]));
    CHECK(products.mean() / 4 == Approx(std::exp(-0.25)).margin(0.07));
  }
  for (const double x : {-12.0, -0.3, 0.0, 9.0}) {
    CHECK(lc::detail::portable_exp(x) == Approx(std::exp(x)).epsilon(1e-12));
  }
}

TEST_CASE("reservoir4 is the scalar problem times perturbed identity blocks") {
  const auto scalar = stencil_reference(8, field_of(8), 1, 1.3);
  const auto a = gallery::reservoir4(8);
  REQUIRE(a.size() == 16 * scalar.size());
  std::map<bool, moments> noise;
  for (const auto& e : a) {
    const bool diagonal = e.row / 4 == e.col / 4;
    const double ratio = e.value / scalar.at({e.row / 4, e.col / 4}) / (diagonal ? 1.02 : 1);
    noise[diagonal].add((ratio - (e.row % 4 == e.col % 4 ? 1 : 0)) / (diagonal ? 0.005 : 0.05));
  }
  for (const bool diagonal : {false, true}) {
    CHECK(std::abs(noise[diagonal].mean()) < 0.04);
    CHECK(noise[diagonal].root_mean_square() == Approx(1).epsilon(0.03));
  }
}

TEST_CASE("reservoir4_thin has single entries in most blocks and many rows, and wells") {
  constexpr std::size_t cells = 18UL * 18 * 18;
  const auto a = gallery::reservoir4_thin(18);
  REQUIRE(a.rows() == 4 * cells + 4);
  std::map<place, int> in_block;
  std::vector<int> in_row(a.rows());
  std::size_t positive_diagonals = 0;
  std::size_t in_well_columns = 0;
  for (const auto& e : a) {
    ++in_block[{e.row / 4, e.col / 4}];
    ++in_row[e.row];
    if (e.row == e.col && e.value > 0) ++positive_diagonals;
    if (e.col >= 4 * cells) ++in_well_columns;
  }
  moments single_blocks;
  moments single_rows;
  for (const auto& block : in_block) single_blocks.add(block.second == 1 ? 1 : 0);
  for (const int count : in_row) single_rows.add(count == 1 ? 1 : 0);
  CHECK(single_blocks.mean() == Approx(0.79).margin(0.015));
  CHECK(single_rows.mean() == Approx(0.46).margin(0.015));
  CHECK(positive_diagonals == a.rows());
  CHECK(in_row.back() == 18 + 1);
  CHECK(in_well_columns == 4UL * (18 + 1));
}

TEST_CASE("mesh is an anchored Laplacian with about 16 neighbours and a narrow band") {
  constexpr std::size_t n = 3000;
  const auto a = gallery::mesh(n);
  CHECK(static_cast<double>(a.size()) / n - 1 == Approx(16).margin(0.5));
  std::vector<double> sums(n);
  std::size_t bandwidth = 0;
  for (const auto& e : a) {
    sums[e.row] += e.value;
    bandwidth = std::max(bandwidth, std::max(e.row, e.col) - e.row);
  }
  const auto rows_summing_to = [&](double goal) {
    return std::count_if(sums.begin(), sums.end(), [&](double sum) { return std::abs(sum - goal) < 1e-12; });
  };
  CHECK(rows_summing_to(0) + rows_summing_to(1) == n);
  CHECK(rows_summing_to(1) == Approx(0.01 * n).margin(15));
  CHECK(bandwidth < n / 6);
  CHECK(map_of(gallery::mesh(1)) == entry_map{{{0, 0}, 1}});
}

TEST_CASE("the weights of mesh are those of a search through all pairs") {
  constexpr std::size_t n = 400;
  const lc::detail::point_cloud cloud(n, 1);
  entry_map joined;
  for (std::size_t i = 0; i < n; ++i) {
    std::map<double, std::size_t> by_distance;
    for (std::size_t j = 0; j < n; ++j) {
      const auto gap = [&](std::size_t axis) {
        return 1.0 * cloud.points()[i][axis] - cloud.points()[j][axis];
      };
      if (j != i) by_distance[std::hypot(gap(0), gap(1), gap(2)) / lc::detail::point_cloud::unit] = j;
    }
    std::for_each_n(by_distance.begin(), 14, [&](const auto& near) {
      joined[std::minmax(i, near.second)] = 1 / (0.1 + 100 * near.first);
    });
  }
  std::vector<double> expected;
  std::vector<double> found;
  for (const auto& edge : joined) expected.push_back(edge.second);
  for (const auto& e : gallery::mesh(n)) {
    if (e.row < e.col) found.push_back(-e.value);
  }
  std::sort(expected.begin(), expected.end());
  std::sort(found.begin(), found.end());
  CHECK_THAT(found, Catch::Approx(expected).epsilon(1e-13));
}

TEST_CASE("the symmetric problems are symmetric to the bit") {
  for (const char* name : {"diffusion7:7x5x6", "stencil27:7x5x6", "mesh:300"}) {
    CAPTURE(name);
    CHECK(exactly_symmetric(map_of(gallery::generate(name))));
  }
}

TEST_CASE("parts and threads give the same sorted entries, and each part its own rows") {
  const std::map<std::string, std::size_t> problems = {
      {"poisson5:9x7", 63},           {"poisson7:3x4x5", 60},    {"diffusion7:70x3x2", 420},
      {"convection7:1x1x9", 9},       {"stencil27:5x4x30", 600}, {"reservoir4:3x2x5", 30},
      {"reservoir4_thin:17x2x1", 34}, {"mesh:100", 100}};
  for (const auto& problem : problems) {
    const auto whole = gallery::generate(problem.first);
    const std::size_t cells = problem.second;
    const std::size_t block = whole.rows() / cells;
    CAPTURE(problem.first);
    CHECK(std::adjacent_find(whole.begin(), whole.end(), [](const auto& e, const auto& f) {
            return place{e.row, e.col} >= place{f.row, f.col};
          }) == whole.end());
    for (const std::size_t parts : {2U, 7U, 41U}) {
      std::uint64_t joined = 0;
      bool rows_are_own = true;
      for (std::size_t part = 0; part < parts; ++part) {
        const auto mine = gallery::generate(problem.first, {.part = part, .parts = parts});
        joined = digest(mine, joined);
        for (const auto& e : mine) {
          rows_are_own &= e.row < block * cells ? lc::even_part(cells, parts, part).contains(e.row / block)
                                                : part + 1 == parts;
        }
      }
      CHECK(joined == digest(whole));
      CHECK(rows_are_own);
    }
  }
  for (const char* name : {"diffusion7:35", "reservoir4_thin:17", "mesh:5000"}) {
    CHECK(digest(gallery::generate(name, {.threads = 3})) == digest(gallery::generate(name, {.threads = 1})));
  }
}

TEST_CASE("a seed gives the same bits under every compiler and instruction set") {
  CHECK(digest(gallery::stencil27(20)) == 0x0a15'b2c2'4d6e'9a8e);
  CHECK(digest(gallery::convection7({1, 1, 9})) == 0xb05a'6937'f0ae'f701);
  CHECK(digest(gallery::reservoir4_thin(18)) == 0x0f97'de01'55e8'e69f);
  CHECK(digest(gallery::mesh(20'000)) == 0xc984'91d5'c2d4'bc30);
  CHECK(digest(gallery::stencil27(3, {.seed = 2})) != digest(gallery::stencil27(3)));
  CHECK(digest(gallery::mesh(30, {.seed = 2})) != digest(gallery::mesh(30)));
}

TEST_CASE("a small part of a vast problem is cheap") {
  const auto a = gallery::diffusion7(100'000, {.part = 5'000'050'000'500, .parts = 10'000'000'000'000});
  CHECK(a.rows() == 1'000'000'000'000'000);
  CHECK(a.size() == 700);
}

TEST_CASE("bad names, sizes and parts are refused") {
  using Catch::Contains;
  for (const std::string_view name : gallery::names) {
    CAPTURE(name);
    CHECK_THROWS_WITH(gallery::generate("laplace:4"), Contains(std::string(name)) && Contains("'laplace'"));
    for (const char* size : {"", ":", ":0", ":-3", ":4x", ":4.5", ":2x2x2x2"}) {
      CHECK_THROWS_AS(gallery::generate(std::string(name) + size), lc::argument_error);
    }
    for (const char* size : {":1099511627776", ":99999999999999999999"}) {
      CHECK_THROWS_AS(gallery::generate(std::string(name) + size), lc::limit_error);
    }
  }
  CHECK_THROWS_WITH(gallery::poisson7(100'000), Contains("GB of memory"));
  CHECK_THROWS_WITH(gallery::poisson7(4, {.part = 2, .parts = 2}), Contains("no part 2 of 2"));
  CHECK_THROWS_AS(gallery::poisson5({2, 2, 2}), lc::argument_error);
}
