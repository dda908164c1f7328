// The small dense system behind one row and column of an approximate inverse.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include <lacuna/core/number.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A square matrix [B c; r a], stored by rows, with a spare column on the right that nothing reads.
template <number T>
class bordered_system {
 public:
  /// Starts anew with zeros.
  void reset(std::size_t size) {
    size_ = size;
    elements_.assign(size * (size + 1), T(0));
    exchanged_.resize(size);
  }

  T* row(std::size_t i) { return elements_.data() + i * (size_ + 1); }

  /// Eliminates B with partial pivoting. Returns the Schur complement a - r B^-1 c, or a pivot that failed.
  T eliminate() {
    const std::size_t last = size_ - 1;
    for (std::size_t k = 0; k < last; ++k) {
      exchange_for_pivot(k);
      const T pivot = row(k)[k];
      if (pivot == T(0) || !is_finite(pivot)) return pivot;
      const T inverse = row(k)[k] = T(1) / pivot;
      for (std::size_t i = k + 1; i <= last; ++i) {
        if (row(i)[k] == T(0)) continue;
        const T factor = row(i)[k] = times(row(i)[k], inverse);
        for (std::size_t j = k + 1; j <= last; ++j) row(i)[j] -= times(factor, row(k)[j]);
      }
    }
    return row(last)[last];
  }

  /// After `eliminate`: out = scale [-B^-1 c; 1].
  void write_column(const T& scale, T* out) {
    out[size_ - 1] = scale;
    for (std::size_t k = size_ - 1; k-- > 0;) {
      T sum(0);
      for (std::size_t j = k + 1; j < size_; ++j) sum -= times(row(k)[j], out[j]);
      out[k] = times(sum, row(k)[k]);
    }
  }

  /// After `eliminate`: out = scale [-r B^-1, 1].
  void write_row(const T& scale, T* out) {
    out[size_ - 1] = scale;
    for (std::size_t k = size_ - 1; k-- > 0;) {
      T sum(0);
      for (std::size_t i = k + 1; i < size_; ++i) sum -= times(out[i], row(i)[k]);
      out[k] = sum;
    }
    for (std::size_t k = size_ - 1; k-- > 0;) std::swap(out[k], out[exchanged_[k]]);
  }

 private:
  void exchange_for_pivot(std::size_t k) {
    std::size_t best = k;
    real_t<T> largest = magnitude(row(k)[k]);
    for (std::size_t i = k + 1; i + 1 < size_; ++i) {
      if (const auto size = magnitude(row(i)[k]); largest < size)
        std::tie(largest, best) = std::pair(size, i);
    }
    exchanged_[k] = best;
    if (best != k) std::swap_ranges(row(k), row(k) + size_, row(best));
  }

  std::size_t size_ = 0;
  std::vector<T> elements_;
  std::vector<std::size_t> exchanged_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
