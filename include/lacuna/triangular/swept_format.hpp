// A triangle in any format that can walk a row.
#pragma once

#include <string>
#include <utility>

#include <lacuna/triangular/band.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// A group is one row. The entries are kept as they were given, and not divided by the diagonal.
template <storage_format Format, precision Precision>
class swept_format {
  using T = compute_t<Precision>;
  using far_part = matrix<Format, Precision>;

 public:
  template <number U>
  swept_format(const compressed_rows<U>& a, const triangle_shape& shape, const matrix_options& options)
      : shape_(shape),
        near_(a, shape.side, shape.kind, shape.first_row, options),
        far_(far_matrix(far_entries(a, options.threads), options)) {}

  template <number U>
  void fill(const compressed_rows<U>& a, const matrix_options& options) {
    near_ = {a, shape_.side, shape_.kind, shape_.first_row, options, &near_};
    far_.update(far_entries(a, options.threads));
  }

  template <number V>
  void solve(index_range rows, const V* b, V* x) const {
    far_.stored().dispatch([&](const auto& far) {
      with_side(shape_.side, [&](auto side) { this->template sweep<side>(far, rows, b, x); });
    });
  }

  template <class Visit>
  void visit_row(std::size_t i, const Visit& visit) const {
    const T scale = has_inverse() ? inverse(i, 0) : T(1);
    const T far_scale = convert<T>(far_.stored_scale());
    far_.stored().dispatch([&](const auto& far) {
      far.visit_row(i, [&](std::size_t j, const auto& value) {
        visit(j, times(times(convert<T>(value), far_scale), scale));
      });
    });
    if (near_.has_adjacent[i] != 0)
      visit(predecessor(shape_.side, i), times(convert<T>(near_.adjacent[i]), scale));
  }

  [[nodiscard]] const triangle_shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t groups() const { return far_.rows(); }
  [[nodiscard]] static std::size_t first_row(std::size_t group) { return group; }
  [[nodiscard]] static std::size_t block_size() { return 1; }

  [[nodiscard]] T inverse(std::size_t i, std::size_t /*k*/) const { return convert<T>(near_.inverse[i]); }
  [[nodiscard]] bool has_inverse() const { return !near_.inverse.empty(); }

  [[nodiscard]] std::size_t bytes() const {
    return far_.bytes() + bytes_of(near_.inverse, near_.adjacent, near_.has_adjacent);
  }
  [[nodiscard]] std::string describe() const { return far_.describe(); }

 private:
  template <number U>
  [[nodiscard]] compressed_rows<U> far_entries(const compressed_rows<U>& a, std::size_t threads) const {
    return select_entries(a, threads, [side = shape_.side](std::size_t i, std::size_t j, const U&) {
      return side == lower ? j + 1 < i : j > i + 1;
    });
  }

  // The limit on fill is for the whole triangle, of which up to two entries a row are in the band.
  template <number U>
  static far_part far_matrix(compressed_rows<U> far, matrix_options options) {
    options.max_fill *= 1 + 2 * static_cast<double>(far.rows) / static_cast<double>(far.entries() + 1);
    return far_part(std::move(far), options);
  }

  template <triangle Side, row_storage Storage, number V>
  static T far_sum(const Storage& far, std::size_t i, const V* x) {
    if constexpr (std::same_as<V, T> && requires { far.multiply_row(i, x, true); }) {
      return far.multiply_row(i, x, Side == upper);
    } else {
      T sum(0);
      far.visit_row(i, [&](std::size_t j, const auto& value) {
        sum += times(pack<T, 1>::load(&value).value, convert<T>(x[j]));
      });
      return sum;
    }
  }

  /// x_i = (b_i - far_i . x - adjacent_i x_predecessor) / diagonal_i over `rows`.
  template <triangle Side, row_storage Storage, number V>
  [[gnu::flatten]] void sweep(const Storage& far, index_range rows, const V* b, V* x) const {
    const auto* const adjacent = near_.adjacent.data();
    const auto* const inverses = near_.inverse.data();
    const double far_scale = far_.stored_scale();
    // Dividing first keeps the division out of the wait for the predecessor.
    const bool divide_first = has_inverse() && near_.quotients_fit;
    const bool divide_last = has_inverse() && !near_.quotients_fit;
    std::size_t i = swept(Side, rows, 0);
    T previous = rows.empty() || near_.has_adjacent[i] == 0 ? T(0) : convert<T>(x[predecessor(Side, i)]);
    for (std::size_t left = rows.size(); left != 0; --left, Side == lower ? ++i : --i) {
      const T known = far_sum<Side>(far, i, x);
      T sum = convert<T>(b[i]) - (far_scale == 1 ? known : known * convert<T>(far_scale));
      T weight = convert<T>(adjacent[i]);
      if (divide_first) {
        sum = times(sum, convert<T>(inverses[i]));
        weight = times(weight, convert<T>(inverses[i]));
      }
      // Whether a row has an adjacent entry is hard to predict, and matters only next to a NaN or an
      // infinity.
      if (is_finite(previous) || near_.has_adjacent[i] != 0) [[likely]]
        sum -= times(weight, previous);
      if (divide_last) sum = times(sum, convert<T>(inverses[i]));
      previous = sum;
      x[i] = convert<V>(sum);
    }
  }

  triangle_shape shape_;
  band<per_row_t<Precision>> near_;
  far_part far_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
