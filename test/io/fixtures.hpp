// What the tests of io/ share.
#pragma once

#include <catch2/catch.hpp>
#include <complex>
#include <sstream>
#include <string>
#include <vector>

#include <lacuna/io/matrix_market.hpp>

namespace fixtures {

using complex = std::complex<double>;

inline const std::string coordinate = "%%MatrixMarket matrix coordinate ";
inline const std::string array = "%%MatrixMarket matrix array ";
inline const std::string general = coordinate + "real general\n";

/// The sum of some triplets, row by row.
template <class T>
std::vector<T> dense(const lacuna::triplets<T>& entries) {
  std::vector<T> values(entries.rows() * entries.cols());
  for (const auto& e : entries) values.at(e.row * entries.cols() + e.col) += e.value;
  return values;
}

template <class T = double>
lacuna::triplets<T> parse(const std::string& file, const lacuna::read_options& options = {}) {
  std::istringstream in(file);
  return lacuna::read_matrix_market<T>(in, options);
}

template <class Matrix>
std::string printed(const Matrix& a, const lacuna::write_options& options = {}) {
  std::ostringstream out;
  lacuna::write_matrix_market(out, a, options);
  return out.str();
}

/// The message of the `Error` that `action` throws. Any other exception fails the test.
template <class Error = lacuna::file_error>
std::string message_of(lacuna::function_ref<void()> action) {
  try {
    action();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "no error";
}

/// Enough entries for several threads and many chunks.
inline lacuna::triplets<double> long_list() {
  lacuna::triplets<double> entries(200, 301);
  for (int k = 0; k < 40'000; ++k) entries.add(k * 7 % 200, k % 301, k / 7.0);
  return entries;
}

}  // namespace fixtures
