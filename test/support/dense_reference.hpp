// A dense matrix with textbook loops, to compare the library with.
#pragma once

#include <complex>
#include <vector>

#include <lacuna/sparse/compressed_rows.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace support {

template <class T>
struct dense_reference {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<T> elements;  // row after row

  dense_reference(std::size_t row_count, std::size_t col_count)
      : rows(row_count), cols(col_count), elements(rows * cols, T(0)) {}

  /// The sum of triplets that only add.
  explicit dense_reference(const lacuna::triplets<T>& entries)
      : dense_reference(entries.rows(), entries.cols()) {
    for (const auto& t : entries) (*this)(t.row, t.col) += t.value;
  }

  /// What a matrix's `to_rows()` holds.
  explicit dense_reference(const lacuna::compressed_rows<T>& a) : dense_reference(a.rows, a.cols) {
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) (*this)(i, a.columns[k]) += a.values[k];
    }
  }

  T& operator()(std::size_t i, std::size_t j) { return elements[i * cols + j]; }
  const T& operator()(std::size_t i, std::size_t j) const { return elements[i * cols + j]; }

  [[nodiscard]] dense_reference transposed(bool conjugated = false) const {
    dense_reference out(cols, rows);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < cols; ++j) out(j, i) = (*this)(i, j);
    }
    if constexpr (lacuna::complex_number<T>) {
      for (T& value : out.elements) value = conjugated ? std::conj(value) : value;
    }
    return out;
  }

  friend std::vector<T> operator*(const dense_reference& a, const std::vector<T>& x) {
    std::vector<T> y(a.rows, T(0));
    for (std::size_t i = 0; i < a.rows; ++i) {
      for (std::size_t j = 0; j < a.cols; ++j) y[i] += a(i, j) * x[j];
    }
    return y;
  }

  friend dense_reference operator*(const dense_reference& a, const dense_reference& b) {
    dense_reference c(a.rows, b.cols);
    for (std::size_t i = 0; i < a.rows; ++i) {
      for (std::size_t k = 0; k < a.cols; ++k) {
        for (std::size_t j = 0; j < b.cols; ++j) c(i, j) += a(i, k) * b(k, j);
      }
    }
    return c;
  }

  friend dense_reference operator*(const T& alpha, dense_reference a) {
    for (T& value : a.elements) value = alpha * value;
    return a;
  }

  friend dense_reference operator+(dense_reference a, const dense_reference& b) {
    for (std::size_t k = 0; k < a.elements.size(); ++k) a.elements[k] += b.elements[k];
    return a;
  }

  friend bool operator==(const dense_reference&, const dense_reference&) = default;
};

}  // namespace support
