// The triangular solve, assembled from a format, a precision and a schedule.
#pragma once

#include <utility>

#include <lacuna/sparse/matrix.hpp>
#include <lacuna/triangular/band.hpp>
#include <lacuna/triangular/sweep.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// `Format`, or the one that it names for walking by rows.
template <class Format>
struct row_format : std::type_identity<Format> {};
template <class Format>
  requires requires { typename Format::by_rows; }
struct row_format<Format> : row_format<typename Format::by_rows> {};

/// x_i = (b_i - far_i . x - adjacent_i x_predecessor) / diagonal_i over `rows`.
template <triangle Side, number T, row_storage Storage, number Stored>
[[gnu::flatten]] void solve_rows(const Storage& far, double far_scale, const band<Stored>& near,
                                 index_range rows, const T* b, T* x) {
  const Stored* const adjacent = near.adjacent.data();
  const Stored* const inverse = near.inverse.empty() ? nullptr : near.inverse.data();
  std::size_t i = Side == lower ? rows.first : rows.last - 1;
  T previous = rows.empty() || near.has_adjacent[i] == 0 ? T(0) : x[predecessor(Side, i)];
  for (std::size_t left = rows.size(); left != 0; --left, Side == lower ? ++i : --i) {
    T sum = b[i];
    far.visit_row(i, [&]<class Value>(std::size_t j, const Value& value) {
      const T entry = pack<T, 1>::load(&value).value;
      sum -= times(std::same_as<Value, half> ? entry * convert<T>(far_scale) : entry, x[j]);
    });
    T weight = convert<T>(adjacent[i]);
    if (inverse != nullptr) {
      sum = times(sum, convert<T>(inverse[i]));
      weight = times(weight, convert<T>(inverse[i]));
    }
    if (weight != T(0)) sum -= times(weight, previous);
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

 public:
  using value_type = T;

  /// Takes the `side` triangle of a matrix, view, `triplets` or `compressed_rows`, and ignores the rest.
  /// Throws, naming the row, for a stored diagonal that has a zero.
  template <matrix_source Source>
  triangular(const Source& a, triangle side, diagonal_kind kind = stored_diagonal,
             const matrix_options& options = {})
      : triangular(square(detail::rows_from<T>(a, options.threads)), side, kind, detail::resolved(options),
                   0) {}

  /// For a diagonal block of a larger matrix, whose rows messages then count from `first_row`.
  template <number U>
  triangular(const compressed_rows<U>& a, triangle side, diagonal_kind kind, const matrix_options& options,
             std::size_t first_row)
      : side_(side),
        kind_(kind),
        first_row_(first_row),
        near_(a, side, kind, first_row, options.threads),
        far_(far_entries(a, options.threads), options),
        plan_(a, side, options.threads) {}

  /// Takes new values on the same pattern, and keeps the schedule. An error leaves all as it was.
  template <matrix_source Source>
  void update(const Source& source) {
    const auto& a = detail::rows_from<T>(source, far_.threads());
    if (a.rows != rows() || a.cols != rows()) {
      detail::fail<argument_error>("cannot update a ", detail::shape_text(rows(), rows()),
                                   " triangle from a ", detail::shape_text(a.rows, a.cols), " matrix");
    }
    band fresh(a, side_, kind_, first_row_, far_.threads());
    for (std::size_t i = 0; i < rows(); ++i) {
      if (fresh.has_adjacent[i] > near_.has_adjacent[i])
        throw detail::outside_pattern(i, detail::predecessor(side_, i));
    }
    far_.update(far_entries(a, far_.threads()));
    near_.inverse = std::move(fresh.inverse);
    near_.adjacent = std::move(fresh.adjacent);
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
  static const compressed_rows<U>& square(const compressed_rows<U>& a) {
    if (a.rows != a.cols) {
      detail::fail<argument_error>("a triangular solve needs a square matrix, not ",
                                   detail::shape_text(a.rows, a.cols));
    }
    return a;
  }

  template <number U>
  [[nodiscard]] compressed_rows<U> far_entries(const compressed_rows<U>& a, std::size_t threads) const {
    return detail::select_entries(a, threads, [side = side_](std::size_t i, std::size_t j, const U&) {
      return side == lower ? j + 1 < i : j > i + 1;
    });
  }

  triangle side_;
  diagonal_kind kind_;
  std::size_t first_row_;
  band near_;
  matrix<typename detail::row_format<Format>::type, Precision> far_;
  typename Sweep::plan plan_;
};

}  // namespace lacuna::inline LACUNA_ABI
