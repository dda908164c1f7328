// Filling and copying dense matrices, between any orders and precisions.
#pragma once

#include <lacuna/dense/dense_view.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Entry (`i`, `j`) rounded to `Stored`. Throws if it was finite and overflows.
template <storable Stored, storable Given>
[[gnu::always_inline]] inline Stored rounded_entry(const Given& given, std::size_t i, std::size_t j) {
  if constexpr (std::same_as<Stored, Given>) {
    return given;
  } else {
    const auto value = convert<typename view_traits<Given>::compute>(given);
    const auto rounded = convert<Stored>(value);
    if (!is_finite(convert<typename view_traits<Stored>::compute>(rounded)) && is_finite(value))
        [[unlikely]] {
      throw entry_error(i, j,
                        text("has the magnitude ", convert<double>(magnitude(value)),
                             ", which overflows its storage; scale the matrix or store it in a wider type"));
    }
    return rounded;
  }
}

/// Throws if `half` would keep next to nothing of a matrix whose entries reach only `largest`.
inline void require_half_range(double largest) {
  if (largest > 0 && largest < 0x1p-14) {
    fail<numeric_error>("the largest entry is ", largest,
                        ", which underflows half; scale the matrix or store it in bfloat16");
  }
}

/// Sets each entry to `value_at(i, j)`, rounded. Returns what `require_half_range` needs.
template <storable Stored, class ValueAt>
double fill_dense(dense_view<Stored> to, ValueAt&& value_at) {
  const bool by_rows = to.layout() == order::row_major;
  const dense_view<Stored> lines = by_rows ? to.transposed() : to;
  double largest = 0;
  for (std::size_t line = 0; line < lines.cols(); ++line) {
    for (std::size_t k = 0; k < lines.rows(); ++k) {
      const std::size_t i = by_rows ? line : k;
      const std::size_t j = by_rows ? k : line;
      const auto value = value_at(i, j);
      lines.data()[line * lines.stride() + k] = rounded_entry<Stored>(value, i, j);
      if constexpr (std::same_as<Stored, half>) largest = std::max(largest, std::abs(convert<double>(value)));
    }
  }
  return largest;
}

/// Whether packs of `To` load from `From` without any rounding.
template <class From, class To>
concept widens_to = number<To> && complex_number<From> == complex_number<To> && sizeof(From) < sizeof(To) &&
                    std::floating_point<real_t<To>>;

/// Copies between two views of one shape that do not overlap. Returns as `fill_dense` does.
template <storable From, storable To>
double copy_dense(dense_view<const From> from, dense_view<To> to) {
  if (to.rows() == 0 || to.cols() == 0) return 0;
  if constexpr (std::same_as<From, To> || widens_to<From, To>) {
    if (from.layout() == to.layout()) {
      if (to.layout() == order::row_major) return copy_dense(from.transposed(), to.transposed());
      for (std::size_t j = 0; j < to.cols(); ++j) {
        if constexpr (std::same_as<From, To>) {
          std::copy_n(&from(0, j), to.rows(), &to(0, j));
        } else {
          for_each_lanes<To>({0, to.rows()}, [in = &from(0, j), out = vector_ref{&to(0, j)}](auto i) {
            out[i] = i.template widened<To>(in);
          });
        }
      }
      return 0;
    }
  }
  // In squares, so that a change of order uses all of each cache line.
  constexpr std::size_t side = 32;
  double largest = 0;
  for_each_piece({0, to.cols()}, side, [&](index_range cols) {
    for_each_piece({0, to.rows()}, side, [&](index_range rows) {
      within_block(rows.first, cols.first, [&] {
        largest = std::max(largest, fill_dense(to.block(rows, cols), from.block(rows, cols)));
      });
    });
  });
  return largest;
}

/// A matrix of `T` in `room`, which grows as needed. Its entries are not set.
template <storable T>
dense_view<T> laid_out_in(buffer<T>& room, std::size_t rows, std::size_t cols, order layout) {
  if (room.size() < rows * cols) room = buffer<T>(rows * cols);
  return {std::span(room).first(rows * cols), rows, cols, layout};
}

/// `a` itself if it holds `T`s, and else a widened copy of it in `room`.
template <number T, class Stored>
auto widened_in(buffer<T>& room, dense_view<Stored> a) {
  if constexpr (std::same_as<std::remove_const_t<Stored>, T>) {
    return a;
  } else {
    const dense_view<T> wide = laid_out_in(room, a.rows(), a.cols(), a.layout());
    copy_dense(read_only(a), wide);
    return dense_view<std::conditional_t<std::is_const_v<Stored>, const T, T>>(wide);
  }
}

/// Rounds what `widened_in` gave back into `a`.
template <number T, storable Stored>
void narrow_back(dense_view<T> wide, dense_view<Stored> a) {
  if constexpr (!std::same_as<Stored, T>) copy_dense(read_only(wide), a);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
