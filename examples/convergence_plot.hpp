// Residual histories as an SVG picture, in panels that share a logarithmic axis.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <string>
#include <vector>

struct curve {
  std::string panel;
  std::string name;
  std::vector<double> relative_residuals;
};

class convergence_plot {
 public:
  explicit convergence_plot(std::vector<curve> curves) : curves_(std::move(curves)) {
    for (const curve& c : curves_) {
      if (std::ranges::count(panels_, c.panel) == 0) panels_.push_back(c.panel);
      if (std::ranges::count(names_, c.name) == 0) names_.push_back(c.name);
    }
  }

  void write(std::ostream& svg) const {
    svg << "<svg xmlns='http://www.w3.org/2000/svg' width='"
        << left + pitch * static_cast<double>(panels_.size()) << "' height='" << top + height + 70
        << "' font-family='sans-serif' font-size='12'>\n"
        << "<rect width='100%' height='100%' fill='white'/>\n"
        << "<text transform='translate(14 " << top + height / 2
        << ") rotate(-90)' text-anchor='middle'>relative residual</text>\n";
    for (int power = highest; power >= lowest; power -= 2)
      label(svg, left - 6, y_of(std::pow(10.0, power)) + 4, "end", "1e" + std::to_string(power));
    for (std::size_t k = 0; k < panels_.size(); ++k)
      write_panel(svg, panels_[k], left + pitch * static_cast<double>(k));
    for (std::size_t k = 0; k < names_.size(); ++k) {
      const double x = left + 90 * static_cast<double>(k);
      svg << "<path d='M" << x << ' ' << top + height + 52 << "h24' " << pen(names_[k]) << "/>\n";
      label(svg, x + 30, top + height + 56, "start", names_[k]);
    }
    svg << "</svg>\n";
  }

 private:
  static constexpr double left = 64;
  static constexpr double top = 30;
  static constexpr double width = 260;
  static constexpr double height = 270;
  static constexpr double pitch = width + 30;
  static constexpr int highest = 2;
  static constexpr int lowest = -16;

  static double y_of(double residual) {
    const double power =
        std::isnan(residual) ? highest : std::clamp<double>(std::log10(residual), lowest, highest);
    return top + height * (highest - power) / (highest - lowest);
  }

  static void label(std::ostream& svg, double x, double y, const char* anchor, const std::string& words) {
    svg << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "'>" << words << "</text>\n";
  }

  // Curves often coincide, so each is thinner than the one before.
  [[nodiscard]] std::string pen(const std::string& name) const {
    constexpr std::array colours{"#999999", "#0072b2", "#e69f00", "#009e73", "#cc79a7"};
    const auto k =
        static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin()) % colours.size();
    return "fill='none' stroke='" + std::string(colours[k]) + "' stroke-width='" + "53211"[k] + ".5'";
  }

  void write_panel(std::ostream& svg, const std::string& panel, double x) const {
    std::size_t most = 1;
    for (const curve& c : curves_) {
      if (c.panel == panel && !c.relative_residuals.empty())
        most = std::max(most, c.relative_residuals.size() - 1);
    }
    for (int power = highest; power >= lowest; power -= 2)
      svg << "<path d='M" << x << ' ' << y_of(std::pow(10.0, power)) << 'h' << width
          << "' stroke='#e4e4e4'/>\n";
    label(svg, x + width / 2, top - 12, "middle", panel);
    label(svg, x, top + height + 18, "start", "0");
    label(svg, x + width / 2, top + height + 18, "middle", "iterations");
    label(svg, x + width, top + height + 18, "end", std::to_string(most));
    for (const curve& c : curves_) {
      if (c.panel != panel) continue;
      svg << "<polyline " << pen(c.name) << " points='";
      for (std::size_t k = 0; k < c.relative_residuals.size(); ++k)
        svg << x + width * static_cast<double>(k) / static_cast<double>(most) << ','
            << y_of(c.relative_residuals[k]) << ' ';
      svg << "'/>\n";
    }
  }

  std::vector<curve> curves_;
  std::vector<std::string> panels_;
  std::vector<std::string> names_;
};
