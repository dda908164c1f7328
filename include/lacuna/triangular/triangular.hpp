// The triangular solve, assembled from a format, a precision and a schedule.
#pragma once

#include <utility>

#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>
#include <lacuna/triangular/band.hpp>
#include <lacuna/triangular/sweep.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// The format that `Format` names for walking by rows; else itself if it can do that, and else `csr`.
template <class Format, class Storage = typename Format::template storage<double>>
struct row_format : std::conditional<row_storage<Storage> || choice_storage<Storage>, Format, csr> {};
template <class Format, class Storage>
  requires requires { typename Format::by_rows; }
struct row_format<Format, Storage> : row_format<typename Format::by_rows> {};

/// Row `i` of a matrix times x, in a sweep that goes towards `Side`'s last row.
template <triangle Side, number T, row_storage Storage>
T swept_row_sum(const Storage& s, std::size_t i, const T* x) {
  if constexpr (requires { s.multiply_row(i, x, true); }) {
    return s.multiply_row(i, x, Side == upper);
  } else {
    T sum(0);
    s.visit_row(
        i, [&](std::size_t j, const auto& value) { sum += times(pack<T, 1>::load(&value).value, x[j]); });
    return sum;
  }
}

/// x_i = (b_i - far_i . x - adjacent_i x_predecessor) / diagonal_i over `rows`.
template <triangle Side, number T, row_storage Storage, number Stored>
[[gnu::flatten]] void solve_rows(const Storage& far, double far_scale, const band<Stored>& near,
                                 index_range rows, const T* b, T* x) {
  const Stored* const adjacent = near.adjacent.data();
  const Stored* const inverses = near.inverse.data();
  // Dividing first keeps the division out of the wait for the predecessor.
  const bool divide_first = !near.inverse.empty() && near.quotients_fit;
  const bool divide_last = !near.inverse.empty() && !near.quotients_fit;
  std::size_t i = Side == lower ? rows.first : rows.last - 1;
  T previous = rows.empty() || near.has_adjacent[i] == 0 ? T(0) : x[predecessor(Side, i)];
  for (std::size_t left = rows.size(); left != 0; --left, Side == lower ? ++i : --i) {
    const T far_sum = swept_row_sum<Side>(far, i, x);
    T sum = b[i] - (far_scale == 1 ? far_sum : far_sum * convert<T>(far_scale));
    T weight = convert<T>(adjacent[i]);
    if (divide_first) {
      sum = times(sum, convert<T>(inverses[i]));
      weight = times(weight, convert<T>(inverses[i]));
    }
    // Whether a row has an adjacent entry is hard to predict, and matters only next to a NaN or an infinity.
    if (is_finite(previous) || near.has_adjacent[i] != 0) [[likely]]
      sum -= times(weight, previous);
    if (divide_last) sum = times(sum, convert<T>(inverses[i]));
    x[i] = previous = sum;
  }
}

}  // namespace detail

/// One triangle of a square matrix, analysed once and solved with many times.
///
///     triangular<csr, mixed<float, double>, sweep::levels> L(A, lower);
///     L.solve(b, x);
template <storage_format Format, precision Precision = double, sweep_policy Sweep = sweep::automatic>
class triangular {
  using T = compute_t<Precision>;
  using band = detail::band<detail::per_row_t<Precision>>;
  using far_part = matrix<typename detail::row_format<Format>::type, Precision>;

 public:
  using value_type = T;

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
      : triangular(detail::resolved(options), square(a), side, kind, first_row) {}

  /// Takes new values on the same pattern, and keeps the schedule. An error leaves all as it was.
  template <matrix_source Source>
  void update(const Source& source) {
    const auto& a = detail::rows_from<T>(source, far_.threads());
    if (a.rows != rows() || a.cols != rows()) {
      detail::fail<argument_error>("cannot update a ", detail::shape_text(rows(), rows()),
                                   " triangle from a ", detail::shape_text(a.rows, a.cols), " matrix");
    }
    band fresh(a, side_, kind_, first_row_, far_.options(), &near_);
    far_.update(far_entries(a, far_.threads()));
    near_ = std::move(fresh);
  }

  /// Solves for x. b and x may be the same vector.
  template <vector_of<T> B, output_vector_of<T> X>
  void solve(const B& b, X&& x) const {
    const T* const in = detail::checked_part(far_.range_space(), b, "b", "the triangle").data();
    T* const out = detail::checked_part(far_.range_space(), x, "x", "the triangle").data();
    if (in != out) detail::require_apart(b, x, "b and x");
    plan_.run([&](index_range some) {
      far_.stored().dispatch([&](const auto& far) {
        if (side_ == lower) {
          detail::solve_rows<lower>(far, far_.stored_scale(), near_, some, in, out);
        } else {
          detail::solve_rows<upper>(far, far_.stored_scale(), near_, some, in, out);
        }
      });
    });
  }

  [[nodiscard]] std::size_t rows() const { return far_.rows(); }
  [[nodiscard]] const typename Sweep::plan& schedule() const { return plan_; }

  /// The memory that the entries take.
  [[nodiscard]] std::size_t bytes() const {
    return far_.bytes() + detail::bytes_of(near_.inverse, near_.adjacent, near_.has_adjacent);
  }

 private:
  template <number U>
  triangular(const matrix_options& options, const compressed_rows<U>& a, triangle side, diagonal_kind kind,
             std::size_t first_row)
      : side_(side),
        kind_(kind),
        first_row_(first_row),
        near_(a, side, kind, first_row, options),
        far_(far_matrix(far_entries(a, options.threads), options)),
        plan_(a, side, options.threads) {}

  template <number U>
  static const compressed_rows<U>& square(const compressed_rows<U>& a) {
    detail::require_square(a.rows, a.cols, "a triangular solve");
    return a;
  }

  template <number U>
  [[nodiscard]] compressed_rows<U> far_entries(const compressed_rows<U>& a, std::size_t threads) const {
    return detail::select_entries(a, threads, [side = side_](std::size_t i, std::size_t j, const U&) {
      return side == lower ? j + 1 < i : j > i + 1;
    });
  }

  // The limit on fill is for the whole triangle, of which up to two entries a row are in the band.
  template <number U>
  static far_part far_matrix(compressed_rows<U> far, matrix_options options) {
    options.max_fill *= 1 + 2 * static_cast<double>(far.rows) / static_cast<double>(far.entries() + 1);
    return far_part(std::move(far), options);
  }

  triangle side_;
  diagonal_kind kind_;
  std::size_t first_row_;
  band near_;
  far_part far_;
  typename Sweep::plan plan_;
};

}  // namespace lacuna::inline LACUNA_ABI
