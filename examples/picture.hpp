// A grid function as an SVG picture.
#pragma once

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <lacuna/mpi/distributed_vector.hpp>

/// Collective. `u` holds a square grid of `side` points a line, from the bottom left. Rank 0 fetches a sample
/// of it, so that the file stays small at any size.
inline void draw(const lacuna::distributed_vector<double>& u, std::size_t side, const std::string& path) {
  const lacuna::mpi::communicator& world = u.space().group();
  const std::size_t cells = std::min<std::size_t>(side, 64);
  const auto middle = [&](std::size_t cell) { return (2 * cell + 1) * side / (2 * cells); };
  std::vector<std::size_t> points;
  for (std::size_t k = 0; world.rank() == 0 && k < cells * cells; ++k)
    points.push_back(middle(k / cells) * side + middle(k % cells));
  const std::vector<double> values = u.values_at(points);

  world.agree([&] {
    if (values.empty()) return;
    const auto [low, high] = std::ranges::minmax(values);
    std::ofstream svg(path);
    svg.precision(3);
    svg << "<svg xmlns='http://www.w3.org/2000/svg' width='400' viewBox='0 0 " << cells << ' '
        << cells + cells / 8
        << "' shape-rendering='crispEdges'>\n<rect width='100%' height='100%' fill='white'/>\n";
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double level = high == low ? 0 : (values[k] - low) / (high - low);
      svg << "<rect x='" << k % cells << "' y='" << cells - 1 - k / cells
          << "' width='1' height='1' fill='rgb(" << static_cast<int>(20 + 235 * level) << ','
          << static_cast<int>(20 + 210 * level * level) << ',' << static_cast<int>(110 - 60 * level)
          << ")'/>\n";
    }
    svg << "<text x='50%' y='97%' text-anchor='middle' font-family='sans-serif' font-size='"
        << static_cast<double>(cells) / 22 << "'>u from " << low << " (dark) to " << high
        << " (bright)</text>\n</svg>\n";
    if (!svg.flush()) throw std::runtime_error("cannot write " + path);
  });
}
