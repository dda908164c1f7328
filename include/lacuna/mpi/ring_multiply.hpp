// The ring product of dense matrices.
#pragma once

#include <memory>

#include <lacuna/dense/dense_product.hpp>
#include <lacuna/mpi/column_blocks.hpp>
#include <lacuna/mpi/comm_overlap.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Collective: C += A B. The block columns of A pass round the ring as `Comm` says, and each rank
/// multiplies the one that it holds by the matching rows of its part of B. A and B are unchanged, and a
/// rank needs room for two more blocks of A.
template <rotation_policy Comm = comm::overlap, number T>
void ring_multiply(const column_blocks<T>& a, const column_blocks<T>& b, column_blocks<T>& c) {
  const partition& owners = a.columns();
  const mpi::communicator& group = owners.group();
  const std::size_t column_bytes = a.rows() * sizeof(T);
  const rotation_pattern pattern{group, owners.largest_size() * column_bytes, group.next_tag()};
  std::unique_ptr<typename Comm::rotation> ring;
  group.agree([&] {
    detail::require_product_shapes(a, b, c);
    c.columns().require_same(b.columns(), "B", "C");
    if (group != c.columns().group())
      detail::fail<argument_error>("A lives on another communicator than B and C");
    if (&c == &a || &c == &b)
      detail::fail<argument_error>("C is also a factor; the product needs memory of its own");
    ring = std::make_unique<typename Comm::rotation>(pattern);
  });

  const auto add_product = [&](std::size_t owner, std::span<const std::byte> bytes) {
    const index_range inner = owners.owned_by(owner);
    if (inner.empty()) return;
    const dense_view<const T> block(reinterpret_cast<const T*>(bytes.data()), a.rows(), inner.size(),
                                    order::column_major, a.rows());
    multiply(T(1), block, b.local().block(inner, {0, b.local().cols()}), T(1), c.local(),
             c.columns().threads());
  };
  detail::go_round(*ring, owners, column_bytes, std::as_bytes(a.local().footprint()), add_product);
}

}  // namespace lacuna::inline LACUNA_ABI
