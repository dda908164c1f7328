// From triplets to compressed rows.
#pragma once

#include <lacuna/sparse/assembler.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Calls `visit(triplet, k)` on some triplets, in order.
template <number T, class Visit>
[[gnu::always_inline]] inline void for_each_triplet(const triplets<T>& all, index_range some, Visit visit) {
  const triplet<T>* const first = std::to_address(all.begin());
  for (std::size_t k = some.first; k < some.last; ++k) {
    prefetch_ahead(first + k, vector_lookahead);
    visit(first[k], k);
  }
}

/// For the part of `all` that falls in a block of `rows` x `cols`.
template <number T, number Given>
assembler<T> assembler_for(const triplets<Given>& all, std::size_t rows, std::size_t cols,
                           std::size_t threads) {
  return {rows, cols, all.size(), jumps_about(all.size(), [&](std::size_t k) { return all[k].row; }),
          threads};
}

/// The type to sum duplicates of `Given` in for a matrix that computes in `Compute`: the wider one.
template <number Given, number Compute>
using assembly_t = std::conditional_t<sizeof(real_t<Given>) <= sizeof(real_t<Compute>), Compute, Given>;

}  // namespace detail

/// Applies the triplets in order, summing duplicates in `Sum` (by default their own type).
template <class Sum = void, number T>
auto assemble(const triplets<T>& entries, std::size_t threads = 0) {
  using sum = std::conditional_t<std::is_void_v<Sum>, T, Sum>;
  using detail::to_local;
  entries.require_well_formed();
  const std::size_t rows = entries.rows();
  const std::size_t cols = entries.cols();
  const auto for_each_edit = [&](index_range some, auto visit) {
    detail::for_each_triplet(entries, some, [=, kinds = entries.kinds()](const triplet<T>& t, std::size_t k) {
      detail::require_inside(t.row, t.col, rows, cols);
      visit({to_local(t.row), to_local(t.col), detail::convert<sum>(t.value), detail::kind_at(kinds, k)});
    });
  };
  return detail::assemble_edits(detail::assembler_for<sum>(entries, rows, cols, thread_count(threads)),
                                entries.size(), for_each_edit);
}

}  // namespace lacuna::inline LACUNA_ABI
