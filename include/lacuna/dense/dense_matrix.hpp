// A dense matrix that owns its elements.
#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include <lacuna/core/vector_maker.hpp>
#include <lacuna/dense/dense_copy.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How to build a dense matrix.
struct dense_options {
  order layout = order::column_major;
  /// Threads for its products, as in `thread_count`.
  std::size_t threads = 0;
};

/// A dense matrix stored in `Precision`. It is a `linear_operator`, and converts to a `dense_view`.
///
///     dense_matrix<double> A{{2, 1}, {1, 3}};
///     dense_matrix<mixed<float, double>> B(A, {.layout = order::row_major});
///
/// Whatever rounds an entry to a narrower storage throws if it overflows.
template <precision Precision = double>
class dense_matrix : public vector_maker<dense_matrix<Precision>, std::vector<compute_t<Precision>>> {
  using T = compute_t<Precision>;

 public:
  using element_type = storage_t<Precision>;
  using value_type = T;

  /// The 0 x 0 matrix.
  dense_matrix() = default;

  /// Zeros.
  dense_matrix(std::integral auto rows, std::integral auto cols, const dense_options& options = {})
      : dense_matrix(options, static_cast<std::size_t>(rows), static_cast<std::size_t>(cols)) {
    std::ranges::fill(elements_, element_type(0));
  }

  /// Written out row by row.
  dense_matrix(std::initializer_list<std::initializer_list<T>> rows, const dense_options& options = {})
      : dense_matrix(options, rows.size(), rows.size() == 0 ? 0 : rows.begin()->size()) {
    for (const auto& row : rows) {
      if (row.size() != cols_)
        detail::fail<argument_error>("row ", &row - rows.begin(), " has ", row.size(), " entries, not ",
                                     cols_);
    }
    generate([&](std::size_t i, std::size_t j) { return rows.begin()[i].begin()[j]; });
  }

  /// A copy of a view or a matrix of any order and precision.
  template <dense_operand A>
  explicit dense_matrix(const A& a, const dense_options& options = {})
      : dense_matrix(options, a.rows(), a.cols()) {
    detail::require_half_range(detail::copy_dense(detail::read_only(a), detail::bare_view(*this)));
  }

  /// A copy of a sparse matrix.
  template <linear_operator A>
    requires requires(const A& a) { a.for_each_entry([](std::size_t, std::size_t, const value_t<A>&) {}); }
  explicit dense_matrix(const A& a, const dense_options& options = {}) {
    dense_matrix<value_t<A>> whole(a.rows(), a.cols(), options);
    a.for_each_entry([&](std::size_t i, std::size_t j, const value_t<A>& value) { whole(i, j) += value; });
    if constexpr (std::same_as<Precision, value_t<A>>) {
      *this = std::move(whole);
    } else {
      *this = dense_matrix(whole, options);
    }
  }

  /// A matrix that was moved from is 0 x 0.
  dense_matrix(dense_matrix&& other) noexcept { *this = std::move(other); }
  dense_matrix& operator=(dense_matrix&& other) noexcept {
    rows_ = std::exchange(other.rows_, 0);
    cols_ = std::exchange(other.cols_, 0);
    options_ = other.options_;
    elements_ = std::exchange(other.elements_, {});
    return *this;
  }
  dense_matrix(const dense_matrix&) = default;
  dense_matrix& operator=(const dense_matrix&) = default;
  ~dense_matrix() = default;

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return cols_; }
  [[nodiscard]] order layout() const { return options_.layout; }
  [[nodiscard]] std::size_t threads() const { return thread_count(options_.threads); }
  [[nodiscard]] std::size_t bytes() const { return detail::bytes_of(elements_); }

  /// Element (`i`, `j`) as it is stored, unchecked.
  element_type& operator()(std::size_t i, std::size_t j) { return elements_[offset(i, j)]; }
  const element_type& operator()(std::size_t i, std::size_t j) const { return elements_[offset(i, j)]; }

  /// Entry (`row`, `col`), checked and widened.
  [[nodiscard]] T at(std::integral auto row, std::integral auto col) const {
    const auto i = static_cast<std::size_t>(row);
    const auto j = static_cast<std::size_t>(col);
    detail::require_inside(i, j, rows_, cols_);
    return detail::convert<T>((*this)(i, j));
  }

  /// Sets each entry to `value_at(row, column)`.
  template <std::invocable<std::size_t, std::size_t> ValueAt>
  void generate(ValueAt value_at) {
    detail::require_half_range(detail::fill_dense(
        detail::bare_view(*this), [&](std::size_t i, std::size_t j) -> T { return value_at(i, j); }));
  }

  /// Its elements, in its order and without gaps. A view has `block` and `transposed`.
  [[nodiscard]] dense_view<Precision> view() {
    return dense_view<Precision>(elements_, rows_, cols_, layout()).with_threads(options_.threads);
  }
  [[nodiscard]] dense_view<const Precision> view() const {
    return dense_view<const Precision>(elements_, rows_, cols_, layout()).with_threads(options_.threads);
  }
  // NOLINTBEGIN(*-explicit-*): as a vector converts to a span
  operator dense_view<Precision>() & { return view(); }
  operator dense_view<const Precision>() const& { return view(); }
  // NOLINTEND(*-explicit-*)

  [[nodiscard]] serial_space domain_space() const { return {cols_, threads()}; }
  [[nodiscard]] serial_space range_space() const { return {rows_, threads()}; }

  /// The product with a vector, unchecked; `multiply` is the checked form.
  void apply(const product<T>& p, chunk_hook done = {}) const { view().apply(p, done); }
  void apply_transposed(const product<T>& p, bool conjugated) const {
    view().apply_transposed(p, conjugated);
  }

 private:
  // Leaves the elements unset.
  dense_matrix(const dense_options& options, std::size_t rows, std::size_t cols)
      : rows_(rows), cols_(cols), options_(options) {
    detail::require_sizes(rows_, cols_);
    const double bytes = static_cast<double>(rows_) * static_cast<double>(cols_) * sizeof(element_type);
    constexpr double harmless = 1e6;  // spares small matrices the text
    if (bytes > harmless)
      detail::require_memory(bytes, "a dense " + detail::shape_text(rows_, cols_) + " matrix");
    elements_.resize(rows_ * cols_);
  }

  [[nodiscard]] std::size_t offset(std::size_t i, std::size_t j) const {
    return layout() == order::row_major ? i * cols_ + j : j * rows_ + i;
  }

  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  dense_options options_;
  buffer<element_type> elements_;
};

}  // namespace lacuna::inline LACUNA_ABI
