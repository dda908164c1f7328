// The triangular solve, assembled from a format, a precision and a schedule.
#pragma once

#include <string>
#include <utility>

#include <lacuna/dense/dense_overlap.hpp>
#include <lacuna/triangular/entry_sweeps.hpp>
#include <lacuna/triangular/layout_choice.hpp>
#include <lacuna/triangular/plan_sweep.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A vector that a solve in `T` can work on: one of `T`, or of another precision that is as complex.
template <class V, class T>
concept vector_like = any_vector<V> && (complex_number<element_t<V>> == complex_number<T>);

namespace detail {

/// For a `stand_in`.
template <class S>
struct checked_sweep : std::conditional<sweep_policy<S>, S, sweep::serial> {
  static void require() {
    constexpr bool is_valid = sweep_policy<S>;
    static_assert(is_valid, "lacuna: a schedule is one of sweep::, or has a plan with run(solve)");
  }
};

}  // namespace detail

// Only a wrong policy comes here, to be named in one line.
template <class Format, class Precision = double, class Sweep = sweep::automatic>
class triangular
    : public detail::stand_in<triangular, detail::checked_format<Format>,
                              detail::checked_precision<Precision>, detail::checked_sweep<Sweep>> {
  using triangular::stand_in::stand_in;
};

/// One triangle of a square matrix, analysed once and solved with many times. A solve allocates nothing,
/// and several threads may solve with one triangle at once.
///
///     triangular<csr, mixed<float, double>, sweep::levels> L(A, lower);
///     L.solve(b, x);
template <storage_format Format, precision Precision, sweep_policy Sweep>
class triangular<Format, Precision, Sweep> {
  using T = compute_t<Precision>;

 public:
  using value_type = T;
  using layout_type = typename detail::layout_for<Format, Precision>::type;

  /// Takes the `side` triangle of a matrix, view, `triplets` or `compressed_rows`, and ignores the rest.
  /// Throws, naming the row, for a stored diagonal that has a zero.
  template <matrix_source Source>
  triangular(const Source& a, triangle side, diagonal_kind kind = stored_diagonal,
             const matrix_options& options = {})
      : triangular(detail::rows_from<T>(a, thread_count(options.threads)), side, kind, options, 0) {}

  template <matrix_source Source>
  triangular(const Source& a, triangle side, const matrix_options& options)
      : triangular(a, side, stored_diagonal, options) {}

  /// For a diagonal block of a larger matrix, whose rows messages then count from `first_row`.
  template <number U>
  triangular(const compressed_rows<U>& a, triangle side, diagonal_kind kind, const matrix_options& options,
             std::size_t first_row)
      : triangular(filled_layout(a, {side, kind, first_row}, detail::resolved(options)), a, options) {}

  /// For a factorisation, which lays out a pattern and then writes the values through `layout()`.
  triangular(layout_type layout, const sparsity& a, const matrix_options& options)
      : options_(detail::resolved(options)),
        layout_(std::move(layout)),
        plan_(with_layout([&](const auto& l) { return detail::plan_sweep<Sweep>(l, a, options_.threads); })),
        rows_(a.rows) {}

  /// Takes new values on the same pattern, and keeps the schedule. An error leaves all as it was.
  template <matrix_source Source>
  void update(const Source& source) {
    const auto& a = detail::rows_from<T>(source, options_.threads);
    if (a.rows != rows() || a.cols != rows()) {
      detail::fail<argument_error>("cannot update a ", detail::shape_text(rows(), rows()),
                                   " triangle from a ", detail::shape_text(a.rows, a.cols), " matrix");
    }
    layout_type fresh = layout_;
    detail::with_layout(fresh, [&](auto& l) { l.fill(a, options_); });
    layout_ = std::move(fresh);
  }

  /// Solves for x. b and x may be the same vector.
  template <vector_like<T> B, output_vector_of<element_t<B>> X>
  void solve(const B& b, X&& x) const {
    const auto [in, out] = checked(b, x);
    with_layout([&, in = in, out = out](const auto& l) {
      plan_.run([&l, in, out](index_range groups) { l.solve(groups, in, out); });
    });
  }

  /// Solves for each column of x. b and x may be the same matrix.
  void solve(dense_view<const T> b, dense_view<T> x) const {
    check_many(b, x);
    with_layout([&](const auto& l) { plan_.run([&](index_range groups) { solve_many(l, groups, b, x); }); });
  }

  /// Solves with the transpose, or with `conjugated` the conjugate transpose, on one thread.
  template <vector_like<T> B, output_vector_of<element_t<B>> X>
  void solve_transposed(const B& b, X&& x, bool conjugated = false) const {
    const auto [in, out] = checked(b, x);
    if (in != out) std::copy_n(in, rows(), out);
    with_layout([&, out = out](const auto& l) {
      detail::solve_transposed<T>(l, conjugated, [out](std::size_t i) -> auto& { return out[i]; });
    });
  }

  void solve_transposed(dense_view<const T> b, dense_view<T> x, bool conjugated = false) const {
    check_many(b, x);
    const std::size_t parts = std::min(x.cols(), detail::parts_for(rows() * x.cols(), options_.threads));
    detail::for_each_share(x.cols(), parts, [&](std::size_t, index_range columns) {
      for (std::size_t c = columns.first; c < columns.last; ++c) {
        for (std::size_t i = 0; i < rows(); ++i) x(i, c) = b(i, c);
        with_layout([&](const auto& l) {
          detail::solve_transposed<T>(l, conjugated, [x, c](std::size_t i) -> T& { return x(i, c); });
        });
      }
    });
  }

  /// Solves some of the groups of rows that the schedule orders, unchecked. The x that they depend on must be
  /// ready. b may be x.
  void solve_groups(index_range groups, const T* b, T* x) const {
    with_layout([&](const auto& l) { l.solve(groups, b, x); });
  }
  [[nodiscard]] index_range rows_of(index_range groups) const {
    return with_layout([&](const auto& l) {
      return index_range{l.first_row(groups.first), l.first_row(groups.last)};
    });
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] triangle side() const {
    return with_layout([](const auto& l) { return l.shape().side; });
  }
  [[nodiscard]] const typename Sweep::plan& schedule() const { return plan_; }

  /// The memory that the entries take.
  [[nodiscard]] std::size_t bytes() const {
    return with_layout([](const auto& l) { return l.bytes(); });
  }

  /// The layout, such as "bcsr<4>: 540 blocks".
  [[nodiscard]] std::string describe() const {
    return with_layout([](const auto& l) { return l.describe(); });
  }

  [[nodiscard]] layout_type& layout() { return layout_; }
  [[nodiscard]] const layout_type& layout() const { return layout_; }

 private:
  template <class Use>
  decltype(auto) with_layout(const Use& use) const {
    return detail::with_layout(layout_, use);
  }

  template <number U>
  static layout_type filled_layout(const compressed_rows<U>& a, const detail::triangle_shape& shape,
                                   const matrix_options& options) {
    detail::require_square(a.rows, a.cols, "a triangular solve");
    if constexpr (std::constructible_from<layout_type, sparsity, detail::triangle_shape, matrix_options>) {
      const auto build = [&](const compressed_rows<U>& kept) {
        layout_type made(kept, shape, options);
        detail::with_layout(made, [&](auto& l) { l.fill(kept, options); });
        return made;
      };
      if (options.drop_tolerance == 0) return build(a);
      return build(
          detail::select_entries(a, options.threads, [&](std::size_t i, std::size_t j, const U& value) {
            return i == j || !detail::is_dropped(value, options);
          }));
    } else {
      return {a, shape, options};
    }
  }

  template <class B, class X>
  std::pair<const element_t<B>*, element_t<B>*> checked(const B& b, X& x) const {
    const serial_space home(rows(), 1);
    const auto* const in = detail::checked_part(home, b, "b", "the triangle").data();
    auto* const out = detail::checked_part(home, x, "x", "the triangle").data();
    detail::require_same_or_apart(b, x, "b and x");
    return {in, out};
  }

  void check_many(dense_view<const T> b, dense_view<const T> x) const {
    if (b.rows() != rows() || x.rows() != rows() || b.cols() != x.cols()) {
      detail::fail<argument_error>("a triangle of ", rows(), " rows cannot take a ",
                                   detail::shape_text(b.rows(), b.cols()), " b to a ",
                                   detail::shape_text(x.rows(), x.cols()), " x");
    }
    detail::require_same_or_apart(b, x);
  }

  /// Columns go through the kernel one by one, on as much of the triangle as stays in the cache.
  template <class Layout>
  static void solve_many(const Layout& l, index_range groups, dense_view<const T> b, dense_view<T> x) {
    if (x.layout() == order::row_major)
      return detail::solve_across(l, {l.first_row(groups.first), l.first_row(groups.last)}, b, x);
    constexpr std::size_t cached_bytes = std::size_t{128} << 10U;
    const std::size_t batch = 1 + l.groups() * cached_bytes / (l.bytes() + 1);
    detail::for_each_block(l.shape().side, groups, batch, [&](index_range some) {
      for (std::size_t c = 0; c < x.cols(); ++c) {
        const bool is_apart = b.layout() == order::row_major;
        for (std::size_t i = l.first_row(some.first); is_apart && i < l.first_row(some.last); ++i)
          x(i, c) = b(i, c);
        l.solve(some, is_apart ? &x(0, c) : &b(0, c), &x(0, c));
      }
    });
  }

  matrix_options options_;
  layout_type layout_;
  typename Sweep::plan plan_;
  std::size_t rows_;
};

}  // namespace lacuna::inline LACUNA_ABI
