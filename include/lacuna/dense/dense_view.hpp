// A dense matrix in somebody else's memory.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include <lacuna/core/space.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Whether the elements of a row or those of a column are neighbours in memory.
enum class order : std::uint8_t { row_major, column_major };

/// `rows` x `cols` elements that it does not own. `T` may be const.
template <class T>
class dense_view {
 public:
  /// `stride` elements lie between the starts of two rows (row-major) or two columns (column-major).
  dense_view(T* data, std::size_t rows, std::size_t cols, order layout, std::size_t stride)
      : data_(data), rows_(rows), cols_(cols), layout_(layout), stride_(stride) {
    if (stride < line_length()) {
      detail::fail<argument_error>("a stride of ", stride, " is too short for a ",
                                   detail::shape_text(rows, cols), " matrix");
    }
  }

  /// All of `elements`, with no gaps.
  dense_view(std::span<T> elements, std::size_t rows, std::size_t cols, order layout)
      : dense_view(elements.data(), rows, cols, layout, layout == order::row_major ? cols : rows) {
    std::size_t needed = 0;
    if (__builtin_mul_overflow(rows, cols, &needed) || elements.size() != needed) {
      detail::fail<argument_error>(elements.size(), " elements are not a ", detail::shape_text(rows, cols),
                                   " matrix");
    }
  }

  operator dense_view<const T>() const  // NOLINT(*-explicit-*): as a pointer converts
    requires(!std::is_const_v<T>)
  {
    return {data_, rows_, cols_, layout_, stride_};
  }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return cols_; }
  [[nodiscard]] order layout() const { return layout_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }

  /// Element (`i`, `j`), unchecked.
  T& operator()(std::size_t i, std::size_t j) const { return data_[offset(i, j)]; }

  /// A rectangle within it, unchecked.
  [[nodiscard]] dense_view block(index_range rows, index_range cols) const {
    T* const start = rows.empty() || cols.empty() ? data_ : data_ + offset(rows.first, cols.first);
    return {start, rows.size(), cols.size(), layout_, stride_};
  }

  /// The same memory, read as the transpose.
  [[nodiscard]] dense_view transposed() const {
    return {data_, cols_, rows_, layout_ == order::row_major ? order::column_major : order::row_major,
            stride_};
  }

  /// From the first element to the last, gaps included.
  [[nodiscard]] std::span<T> footprint() const {
    return {data_, rows_ == 0 || cols_ == 0 ? 0 : offset(rows_ - 1, cols_ - 1) + 1};
  }

 private:
  [[nodiscard]] std::size_t line_length() const { return layout_ == order::row_major ? cols_ : rows_; }
  [[nodiscard]] std::size_t offset(std::size_t i, std::size_t j) const {
    return layout_ == order::row_major ? i * stride_ + j : j * stride_ + i;
  }

  T* data_;
  std::size_t rows_;
  std::size_t cols_;
  order layout_;
  std::size_t stride_;
};

/// `elements` as a matrix that is stored row after row.
template <plain_vector V>
  requires std::ranges::borrowed_range<V>
auto row_major(V&& elements, std::size_t rows, std::size_t cols) {
  return dense_view(local_part(elements), rows, cols, order::row_major);
}

/// `elements` as a matrix that is stored column after column.
template <plain_vector V>
  requires std::ranges::borrowed_range<V>
auto column_major(V&& elements, std::size_t rows, std::size_t cols) {
  return dense_view(local_part(elements), rows, cols, order::column_major);
}

}  // namespace lacuna::inline LACUNA_ABI
