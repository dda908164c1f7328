// The sweeps that any layout can do from its entries alone: on the rows of a dense matrix, and transposed.
#pragma once

#include <array>

#include <lacuna/dense/dense_view.hpp>
#include <lacuna/triangular/dense_block.hpp>
#include <lacuna/triangular/triangle.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Calls `visit(rows)` on each block of `rows`, in the direction of `side`.
template <class Visit>
void for_each_block(triangle side, index_range rows, std::size_t size, const Visit& visit) {
  const index_range blocks{0, divide_up(rows.size(), size)};
  for (std::size_t step = 0; step < blocks.size(); ++step) {
    const std::size_t first = rows.first + swept(side, blocks, step) * size;
    visit(index_range{first, std::min(first + size, rows.last)});
  }
}

/// Multiplies by small blocks in place.
template <number T>
class block_scaler {
 public:
  /// `element(r)` becomes the sum of `entry(r, c) element(c)`.
  template <class Entry, class Element>
  void operator()(std::size_t size, const Entry& entry, const Element& element) {
    for (std::size_t c = 0; c < size; ++c) given_[c] = convert<T>(element(c));
    for (std::size_t r = 0; r < size; ++r) {
      T sum(0);
      for (std::size_t c = 0; c < size; ++c) sum += times(entry(r, c), given_[c]);
      element(r) = convert<std::remove_reference_t<decltype(element(r))>>(sum);
    }
  }

 private:
  std::array<T, max_block_size> given_;
};

/// Solves `rows` for every column of a row-major x. Each entry is read once, and meets a whole row of x.
template <number T, class Layout>
void solve_across(const Layout& layout, index_range rows, dense_view<const T> b, dense_view<T> x) {
  block_scaler<T> scale;
  for_each_block(layout.shape().side, rows, layout.block_size(), [&](index_range block) {
    for (std::size_t c = 0; c < x.cols(); ++c) {
      for (std::size_t i = block.first; i < block.last; ++i) x(i, c) = b(i, c);
      if (!layout.has_inverse()) continue;
      scale(
          block.size(), [&](std::size_t r, std::size_t k) { return layout.inverse(block.first + r, k); },
          [&](std::size_t r) -> T& { return x(block.first + r, c); });
    }
    for (std::size_t i = block.first; i < block.last; ++i) {
      layout.visit_row(i, [&](std::size_t j, const T& value) {
        for_each_lanes<T>({0, x.cols()}, [to = vector_ref{&x(i, 0)}, from = vector_ref<const T>{&x(j, 0)},
                                          value](auto c) { to[c] -= value * from[c]; });
      });
    }
  });
}

/// Solves (I + S)^T D^T x = b in place. A row of S is a column of the transpose, so each x is taken out of
/// all later equations as soon as it is known. `x(i)` refers to an element.
template <number T, class Layout, class Element>
void solve_transposed(const Layout& layout, bool conjugated, const Element& x) {
  using V = std::remove_reference_t<decltype(x(0))>;
  block_scaler<T> scale;
  const triangle reversed = layout.shape().side == lower ? upper : lower;
  for_each_block(
      reversed, {0, layout.first_row(layout.groups())}, layout.block_size(), [&](index_range block) {
        for (std::size_t i = block.first; i < block.last; ++i) {
          layout.visit_row(i, [x, conjugated, known = convert<T>(x(i))](std::size_t j, const T& value) {
            x(j) = convert<V>(convert<T>(x(j)) - times(conjugate_if(conjugated, value), known));
          });
        }
        if (!layout.has_inverse()) return;
        scale(
            block.size(),
            [&](std::size_t r, std::size_t k) {
              return conjugate_if(conjugated, layout.inverse(block.first + k, r));
            },
            [&](std::size_t r) -> V& { return x(block.first + r); });
      });
}

}  // namespace lacuna::inline LACUNA_ABI::detail
