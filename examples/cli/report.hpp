// What a command found, for people and for programs.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace cli {

class report {
 public:
  using value =
      std::variant<std::nullptr_t, bool, std::size_t, double, std::string, std::vector<std::size_t>>;
  using field = std::pair<std::string, value>;

  /// Adds a line to the summary.
  void say(const std::string& label, const std::string& words);

  /// Adds members to the JSON object, or to the one in it that a pointer such as "/blocks/0" names.
  void record(std::initializer_list<field> fields, const std::string& within = "");

  [[nodiscard]] const std::string& summary() const { return summary_; }

  /// NaN and infinity become null, and bytes that are not UTF-8 become U+FFFD.
  [[nodiscard]] std::string json() const;

  int exit_code = 0;

 private:
  std::string summary_;
  std::vector<field> fields_;
};

/// "1 rank", "2 ranks".
std::string counted(std::size_t count, const std::string& one, const std::string& many = "");

/// Three digits and a unit, as in "41.2 ms" and "1.25 MB".
std::string seconds_text(double seconds);
std::string bytes_text(std::size_t bytes);

}  // namespace cli
