// All model problems, and a way to ask for one by name.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <lacuna/gallery/mesh.hpp>
#include <lacuna/gallery/reservoir.hpp>
#include <lacuna/gallery/stencils.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace gallery {

/// The names that `generate` knows.
inline constexpr std::array<std::string_view, 8> names = {"poisson5",        "poisson7",  "diffusion7",
                                                          "convection7",     "stencil27", "reservoir4",
                                                          "reservoir4_thin", "mesh"};

}  // namespace gallery

namespace detail {

/// Reads "64" or "64x32x16". Returns nothing for any other text.
inline std::vector<std::int64_t> parse_sides(std::string_view size) {
  std::vector<std::int64_t> sides;
  const char* const last = size.data() + size.size();
  for (const char* next = size.data();;) {
    const auto [stop, failure] = std::from_chars(next, last, sides.emplace_back());
    if (failure == std::errc::result_out_of_range) fail<limit_error>("the size ", size, " is too large");
    if (failure != std::errc{} || (stop != last && *stop != 'x')) return {};
    if (stop == last) return sides;
    next = stop + 1;
  }
}

/// The grid that the text after the colon of `problem` describes: one side, or one for each dimension.
inline gallery::grid parse_grid(std::string_view problem, std::string_view name, std::size_t dimensions) {
  auto sides = parse_sides(problem.substr(std::min(problem.size(), name.size() + 1)));
  if (sides.size() == 1) sides.resize(dimensions, sides.front());
  if (sides.size() != dimensions) {
    const std::string_view box = std::string_view("64x32x16").substr(0, 3 * dimensions - 1);
    fail<argument_error>("'", problem, "' needs a size such as ", name, ":64",
                         dimensions == 1 ? std::string() : text(" or ", name, ":", box));
  }
  sides.resize(3, 1);
  return {sides[0], sides[1], sides[2]};
}

}  // namespace detail

namespace gallery {

/// The problem that a text such as "poisson7:64", "poisson7:64x32x16" or "mesh:50000" names.
inline triplets<double> generate(std::string_view problem, const options& wanted = {}) {
  const std::string_view name = problem.substr(0, problem.find(':'));
  const auto size = [&](std::size_t dimensions) { return detail::parse_grid(problem, name, dimensions); };
  if (name == "poisson5") return poisson5(size(2), wanted);
  if (name == "poisson7") return poisson7(size(3), wanted);
  if (name == "diffusion7") return diffusion7(size(3), wanted);
  if (name == "convection7") return convection7(size(3), wanted);
  if (name == "stencil27") return stencil27(size(3), wanted);
  if (name == "reservoir4") return reservoir4(size(3), wanted);
  if (name == "reservoir4_thin") return reservoir4_thin(size(3), wanted);
  if (name == "mesh") return mesh(size(1).nx, wanted);
  std::string known;
  for (const std::string_view each : names) known.append(known.empty() ? "" : ", ").append(each);
  detail::fail<argument_error>("there is no model problem '", name, "'; the gallery has ", known);
}

}  // namespace gallery
}  // namespace lacuna::inline LACUNA_ABI
