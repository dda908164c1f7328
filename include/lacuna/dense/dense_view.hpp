// A dense matrix in somebody else's memory.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include <lacuna/core/linear_operator.hpp>
#include <lacuna/dense/vector_product.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Whether the elements of a row or those of a column are neighbours in memory.
enum class order : std::uint8_t { row_major, column_major };

namespace detail {

/// What a view of `P` holds and computes in. Bare 16-bit elements compute in `float`.
template <class P>
struct view_traits : precision_traits<P> {};
template <sixteen_bit P>
struct view_traits<P> : mixed<P, float> {};
template <class P>
struct view_traits<const P> : view_traits<P> {
  using storage = const typename view_traits<P>::storage;
};

/// Part `part` of some rows, cut where the matrix-vector product keeps its bits.
constexpr index_range row_share(std::size_t rows, std::size_t parts, std::size_t part) {
  constexpr std::size_t granule = 16;
  const index_range granules = even_part(divide_up(rows, granule), parts, part);
  return {std::min(rows, granules.first * granule), std::min(rows, granules.last * granule)};
}

}  // namespace detail

/// `rows` x `cols` elements that it does not own. `Precision` is their type or a `mixed` pair, and may be
/// const. It is a `linear_operator`, so `multiply` and the solvers take it.
template <class Precision>
class dense_view {
 public:
  /// The type of the elements, and that of vectors and sums.
  using element_type = typename detail::view_traits<Precision>::storage;
  using value_type = typename detail::view_traits<Precision>::compute;

  /// `stride` elements lie between the starts of two rows (row-major) or two columns (column-major).
  /// `threads` is for its products, as in `thread_count`.
  dense_view(element_type* data, std::size_t rows, std::size_t cols, order layout, std::size_t stride,
             std::size_t threads = 0)
      : data_(data), rows_(rows), cols_(cols), layout_(layout), stride_(stride), threads_(threads) {
    if (stride < line_length()) {
      detail::fail<argument_error>("a stride of ", stride, " is too short for a ",
                                   detail::shape_text(rows, cols), " matrix");
    }
  }

  /// All of `elements`, with no gaps.
  dense_view(std::span<element_type> elements, std::size_t rows, std::size_t cols, order layout)
      : dense_view(elements.data(), rows, cols, layout, layout == order::row_major ? cols : rows) {
    std::size_t needed = 0;
    if (__builtin_mul_overflow(rows, cols, &needed) || elements.size() != needed) {
      detail::fail<argument_error>(elements.size(), " elements are not a ", detail::shape_text(rows, cols),
                                   " matrix");
    }
  }

  operator dense_view<const Precision>() const  // NOLINT(*-explicit-*): as a pointer converts
    requires(!std::is_const_v<Precision>)
  {
    return {data_, rows_, cols_, layout_, stride_, threads_};
  }

  [[nodiscard]] element_type* data() const { return data_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return cols_; }
  [[nodiscard]] order layout() const { return layout_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] std::size_t threads() const { return thread_count(threads_); }

  /// Element (`i`, `j`), unchecked.
  element_type& operator()(std::size_t i, std::size_t j) const { return data_[offset(i, j)]; }

  /// A rectangle within it, unchecked.
  [[nodiscard]] dense_view block(index_range rows, index_range cols) const {
    element_type* const start = rows.empty() || cols.empty() ? data_ : data_ + offset(rows.first, cols.first);
    return {start, rows.size(), cols.size(), layout_, stride_, threads_};
  }

  /// The same memory, read as the transpose.
  [[nodiscard]] dense_view transposed() const {
    const order other = layout_ == order::row_major ? order::column_major : order::row_major;
    return {data_, cols_, rows_, other, stride_, threads_};
  }

  /// The same memory, whose products use another number of threads.
  [[nodiscard]] dense_view with_threads(std::size_t threads) const {
    return {data_, rows_, cols_, layout_, stride_, threads};
  }

  /// From the first element to the last, gaps included.
  [[nodiscard]] std::span<element_type> footprint() const {
    return {data_, rows_ == 0 || cols_ == 0 ? 0 : offset(rows_ - 1, cols_ - 1) + 1};
  }

  /// Itself, so that code can take a view or a `dense_matrix` alike.
  [[nodiscard]] dense_view view() const { return *this; }

  [[nodiscard]] serial_space domain_space() const { return {cols_, threads()}; }
  [[nodiscard]] serial_space range_space() const { return {rows_, threads()}; }

  /// The product with a vector, unchecked; `multiply` is the checked form.
  void apply(const product<value_type>& p, chunk_hook done = {}) const { apply_on_threads(p, done, false); }
  void apply_transposed(const product<value_type>& p, bool conjugated) const {
    transposed().apply_on_threads(p, {}, conjugated);
  }

  /// The same for some of the rows, on this thread.
  void apply_rows(index_range rows, const product<value_type>& p, bool conjugated = false) const {
    const detail::dense_lines<value_type, std::remove_const_t<element_type>> lines(data_, stride_,
                                                                                   conjugated);
    if (layout_ == order::row_major) return lines.multiply_rows(rows, cols_, p);
    lines.multiply_columns(rows, cols_, p);
  }

 private:
  [[nodiscard]] std::size_t line_length() const { return layout_ == order::row_major ? cols_ : rows_; }
  [[nodiscard]] std::size_t offset(std::size_t i, std::size_t j) const {
    return layout_ == order::row_major ? i * stride_ + j : j * stride_ + i;
  }

  void apply_on_threads(const product<value_type>& p, chunk_hook done, bool conjugated) const {
    const std::size_t parts = detail::parts_for(rows_ * cols_ / 2, threads());
    detail::for_each_part(parts, [self = *this, p, done, conjugated, parts](std::size_t part) {
      const index_range share = detail::row_share(self.rows_, parts, part);
      self.apply_rows(share, p, conjugated);
      if (done && !share.empty()) done(part, share);
    });
  }

  element_type* data_;
  std::size_t rows_;
  std::size_t cols_;
  order layout_;
  std::size_t stride_;
  std::size_t threads_;
};

template <class T, class... Shape>
dense_view(T*, std::size_t, Shape...) -> dense_view<T>;
template <class T>
dense_view(std::span<T>, std::size_t, std::size_t, order) -> dense_view<T>;

/// A `dense_view` or a `dense_matrix`.
template <class A>
concept dense_operand = requires(A& a) {
  { a.view().layout() } -> std::same_as<order>;
};

/// The type that a dense operand computes in.
template <dense_operand A>
using dense_value_t = typename std::remove_cvref_t<A>::value_type;

/// A dense operand that computes in `T`, and one that can also be written.
template <class A, class T>
concept dense_of = dense_operand<A> && std::same_as<dense_value_t<A>, T>;
template <class A, class T>
concept dense_output_of = dense_of<A, T> && requires(A& a) { a.view()(0, 0) = a.view()(0, 0); };

namespace detail {

/// The bare elements of an operand, and the same to be read only.
template <dense_operand A>
auto bare_view(A&& a) {
  const auto v = a.view();
  return dense_view(v.data(), v.rows(), v.cols(), v.layout(), v.stride());
}
template <dense_operand A>
auto read_only(const A& a) {
  using element = typename decltype(a.view())::element_type;
  return dense_view<const element>(bare_view(a));
}

template <class V>
concept stored_elements = std::ranges::contiguous_range<V> && std::ranges::sized_range<V> &&
                          std::ranges::borrowed_range<V> && storable<std::ranges::range_value_t<V>>;

template <class Precision, stored_elements V>
auto view_all(V&& elements, std::size_t rows, std::size_t cols, order layout) {
  using element = std::remove_reference_t<std::ranges::range_reference_t<V>>;
  using named = std::conditional_t<std::is_void_v<Precision>, element, Precision>;
  using viewed = std::conditional_t<std::is_const_v<element>, const named, named>;
  static_assert(std::same_as<typename view_traits<viewed>::storage, element>,
                "the elements are not of this precision's storage type");
  return dense_view<viewed>({std::ranges::data(elements), std::ranges::size(elements)}, rows, cols, layout);
}

}  // namespace detail

/// `elements` as a matrix that is stored row after row. A `mixed` precision says what to sum them in.
template <class Precision = void, detail::stored_elements V>
auto row_major(V&& elements, std::size_t rows, std::size_t cols) {
  return detail::view_all<Precision>(elements, rows, cols, order::row_major);
}

/// `elements` as a matrix that is stored column after column.
template <class Precision = void, detail::stored_elements V>
auto column_major(V&& elements, std::size_t rows, std::size_t cols) {
  return detail::view_all<Precision>(elements, rows, cols, order::column_major);
}

}  // namespace lacuna::inline LACUNA_ABI
