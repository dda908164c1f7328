#include "report.hpp"

#include <array>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <span>
#include <sstream>

namespace cli {
namespace {

/// `amount` is in the first of `units`, each of which is 1000 times the one before.
std::string scaled(double amount, std::span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; units = units.subspan(1)) amount /= 1000;
  std::ostringstream out;
  out << std::setprecision(amount < 999.5 ? 3 : 6) << amount << ' ' << units.front();
  return out.str();
}

}  // namespace

void report::say(const std::string& label, const std::string& words) {
  std::ostringstream line;
  line << std::left << std::setw(11) << label << ' ' << words << '\n';
  summary_ += line.str();
}

void report::record(std::initializer_list<field> fields, const std::string& within) {
  for (const auto& [key, content] : fields) fields_.emplace_back((within + '/').append(key), content);
}

std::string report::json() const {
  using nlohmann::ordered_json;
  ordered_json object;
  for (const auto& [pointer, content] : fields_) {
    object[ordered_json::json_pointer(pointer)] =
        std::visit([](const auto& each) { return ordered_json(each); }, content);
  }
  return object.dump(-1, ' ', false, ordered_json::error_handler_t::replace) + '\n';
}

std::string counted(std::size_t count, const std::string& one, const std::string& many) {
  const std::string number = std::to_string(count) + ' ';
  if (count == 1) return number + one;
  return number + (many.empty() ? one + 's' : many);
}

std::string seconds_text(double seconds) {
  return scaled(seconds * 1e9, std::array{"ns", "us", "ms", "s"});
}

std::string bytes_text(std::size_t bytes) {
  return scaled(static_cast<double>(bytes), std::array{"B", "kB", "MB", "GB", "TB"});
}

}  // namespace cli
