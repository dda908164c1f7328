// Whether dense views share memory.
#pragma once

#include <utility>

#include <lacuna/dense/dense_view.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// Whether two views have an element in common. Blocks of one array may interleave and have none.
template <class T>
bool share_elements(dense_view<const T> a, dense_view<const T> b) {
  if (!overlap<T>(a.footprint(), b.footprint())) return false;
  if (a.layout() == order::row_major) a = a.transposed();
  if (b.layout() == order::row_major) b = b.transposed();
  if (b.data() < a.data()) std::swap(a, b);
  for (std::size_t j = 0; j < b.cols(); ++j) {
    const auto top = static_cast<std::size_t>(&b(0, j) - a.data());
    const std::size_t k =
        top < a.rows() ? 0 : (top - a.rows()) / a.stride() + 1;  // a's first to end past top
    if (k < a.cols() && k * a.stride() < top + b.rows()) return true;
  }
  return false;
}

/// Throws if a solve's `b` and `x`, of one shape, overlap in part. Returns whether they are the same.
template <class T>
bool require_same_or_apart(dense_view<const T> b, dense_view<const T> x) {
  if (b.data() == x.data() && b.layout() == x.layout() && b.stride() == x.stride()) return true;
  if (share_elements(b, x)) fail<argument_error>("b and x overlap; they must be the same or apart");
  return false;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
