// Permutations and scalings of a system, and how they apply to its matrix and vectors.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <lacuna/sparse/operands.hpp>
#include <lacuna/sparse/rearrange.hpp>

namespace lacuna::inline LACUNA_ABI {

/// An order and a scaling of the rows, or of the columns: old number `order()[k]` becomes number k, and old
/// number i is multiplied by `scale()[i]`.
class scaled_order {
 public:
  /// An empty `scale` is all ones, and an empty `order` changes nothing. Throws unless `order` is a
  /// permutation and the scales are positive and finite.
  explicit scaled_order(std::vector<local_index> order, std::vector<double> scale = {})
      : order_(std::move(order)), scale_(std::move(scale)) {
    if (scale_.empty()) scale_.assign(order_.size(), 1);
    if (order_.empty()) {
      order_.resize(scale_.size());
      std::iota(order_.begin(), order_.end(), 0);
    }
    if (scale_.size() != size())
      detail::fail<argument_error>("an order of length ", size(), " cannot have ", scale_.size(), " scales");
    std::vector<bool> seen(size());
    for (const local_index i : order_) {
      if (i >= size() || seen[i]) {
        detail::fail<argument_error>("the order is no permutation of ", size(), " indices: ", i,
                                     i >= size() ? " is out of range" : " appears twice");
      }
      seen[i] = true;
      if (!std::isfinite(scale_[i]) || scale_[i] <= 0)
        detail::fail<argument_error>("scale ", i, " is ", scale_[i], "; it must be positive and finite");
    }
  }

  [[nodiscard]] std::size_t size() const { return order_.size(); }
  [[nodiscard]] const std::vector<local_index>& order() const { return order_; }
  [[nodiscard]] const std::vector<double>& scale() const { return scale_; }

  /// This one, followed by `next`.
  [[nodiscard]] scaled_order then(const scaled_order& next) const {
    serial_space(size(), 1).require_same({next.size(), 1}, "the second reordering", "the first");
    std::vector<local_index> order(size());
    std::vector<double> scale(size());
    for (std::size_t k = 0; k < size(); ++k) {
      order[k] = order_[next.order_[k]];
      scale[order_[k]] = scale_[order_[k]] * next.scale_[k];
    }
    return scaled_order(std::move(order), std::move(scale));
  }

 private:
  std::vector<local_index> order_;
  std::vector<double> scale_;
};

/// Turns A x = b into B y = c. Row k of B is the scaled row `rows.order()[k]` of A, and likewise its columns.
///
///     const reordering t(reverse_cuthill_mckee(A.to_rows()));
///     t.reorder_right_side(b, c);
///     solve(reordered(A, t), c, y);
///     t.restore_solution(y, x);
struct reordering {
  scaled_order rows;
  scaled_order cols;

  reordering(scaled_order of_rows, scaled_order of_cols)
      : rows(std::move(of_rows)), cols(std::move(of_cols)) {}

  /// The same order for rows and columns, without scaling.
  explicit reordering(std::vector<local_index> order) : rows(std::move(order)), cols(rows) {}

  /// This one, followed by one that was found for its result.
  [[nodiscard]] reordering then(const reordering& next) const {
    return {rows.then(next.rows), cols.then(next.cols)};
  }

  /// c from b.
  template <plain_vector B, output_vector_of<element_t<B>> C>
  void reorder_right_side(const B& b, C&& c) const {
    map(rows, b, c, [](auto in, auto out, std::size_t k, std::size_t i, auto s) { out[k] = in[i] * s; });
  }

  /// y from x, such as a first guess.
  template <plain_vector X, output_vector_of<element_t<X>> Y>
  void reorder_solution(const X& x, Y&& y) const {
    map(cols, x, y, [](auto in, auto out, std::size_t k, std::size_t i, auto s) { out[k] = in[i] / s; });
  }

  /// x from y.
  template <plain_vector Y, output_vector_of<element_t<Y>> X>
  void restore_solution(const Y& y, X&& x) const {
    map(cols, y, x, [](auto in, auto out, std::size_t k, std::size_t i, auto s) { out[i] = in[k] * s; });
  }

 private:
  template <class From, class To, class Move>
  static void map(const scaled_order& side, const From& from, To& to, Move move) {
    const serial_space home(side.size(), 1);
    const auto in = detail::checked_part(home, from, "the input", "the reordering");
    const auto out = detail::checked_part(home, to, "the output", "the reordering");
    detail::require_apart(from, to, "the input and the output");
    for (std::size_t k = 0; k < side.size(); ++k) {
      const std::size_t i = side.order()[k];
      move(in, out, k, i, detail::convert<real_t<element_t<From>>>(side.scale()[i]));
    }
  }
};

namespace detail {

inline buffer<local_index> inverse_order(std::span<const local_index> order) {
  buffer<local_index> place(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) place[order[k]] = to_local(k);
  return place;
}

/// Sorts each row of `a` by column.
template <storable Value>
void sort_columns(compressed_rows<Value>& a, std::size_t threads) {
  for_each_row_share(a, threads, 1, [&](std::size_t, index_range share) {
    std::vector<std::pair<local_index, Value>> row;
    for (std::size_t i = share.first; i < share.last; ++i) {
      if (std::ranges::is_sorted(a.columns_of(i))) continue;
      row.clear();
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
        row.emplace_back(a.columns[k], a.values[k]);
      std::sort(row.begin(), row.end(), [](const auto& x, const auto& y) { return x.first < y.first; });
      for (std::size_t k = 0; k < row.size(); ++k)
        std::tie(a.columns[a.offsets[i] + k], a.values[a.offsets[i] + k]) = row[k];
    }
  });
}

template <number T>
compressed_rows<T> reorder_rows(const compressed_rows<T>& a, const reordering& t, std::size_t threads) {
  if (a.rows != t.rows.size() || a.cols != t.cols.size()) {
    fail<argument_error>("a reordering of ", shape_text(t.rows.size(), t.cols.size()), " does not fit a ",
                         shape_text(a.rows, a.cols), " matrix");
  }
  const buffer<local_index> place = inverse_order(t.cols.order());
  auto out = rows_of_lengths<T>(a.rows, a.cols, threads,
                                [&](std::size_t k) { return a.row(t.rows.order()[k]).size(); });
  for_each_row_share(out, threads, 1, [&](std::size_t, index_range share) {
    std::size_t to = out.offsets[share.first];
    for (const local_index i : std::span(t.rows.order()).subspan(share.first, share.size())) {
      const auto row_scale = convert<real_t<T>>(t.rows.scale()[i]);
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k, ++to) {
        out.columns[to] = place[a.columns[k]];
        out.values[to] = a.values[k] * row_scale * convert<real_t<T>>(t.cols.scale()[a.columns[k]]);
      }
    }
  });
  sort_columns(out, threads);
  return out;
}

}  // namespace detail

/// `a`, permuted and scaled, in `Format` and `Precision` (by default the type that `a` computes in).
template <storage_format Format = csr, class Precision = void, sparse_matrix A>
[[nodiscard]] auto reordered(const A& a, const reordering& t, const matrix_options& options = {}) {
  return detail::result_matrix<Format, Precision>(
      detail::reorder_rows(a.to_rows(), t, detail::threads_for(a, options)), a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
