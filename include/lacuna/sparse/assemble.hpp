// From triplets to compressed rows.
#pragma once

#include <atomic>
#include <optional>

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

/// One pass, for additions that come row by row. It gives up at the first that does not, or is out of range.
template <number Sum, number T>
std::optional<compressed_rows<Sum>> assemble_by_rows(const triplets<T>& all, std::size_t threads) {
  if (all.size() == 0 || !all.kinds().empty()) return std::nullopt;
  std::atomic<bool> holds = true;
  std::size_t seen = 0;
  for_each_sample(all.size() - 1, [&](std::size_t k) {
    if (std::exchange(seen, all[k + 1].row) > all[k].row || all[k].row > seen) holds = false;
  });
  const std::size_t parts = parts_for(all.size(), threads);
  std::vector<std::size_t> cuts{0};  // a part writes the offsets from its cut up to the next
  for (std::size_t part = 0; part < parts; ++part)
    cuts.push_back(std::min(all[even_part(all.size(), parts, part).last - 1].row, all.rows()) + 1);
  if (!holds || !std::ranges::is_sorted(cuts) || cuts.back() > all.rows()) return std::nullopt;

  require_local_entries(all.size());
  compressed_rows<Sum> out{
      {all.rows(), all.cols(), buffer<local_index>(all.rows() + 1), buffer<local_index>(all.size())},
      buffer<Sum>(all.size())};
  for_each_share(all.size(), parts, [&](std::size_t part, index_range some) {
    const triplet<T>* const given = std::to_address(all.begin());
    local_index* const offsets = out.offsets.data();
    local_index* const columns = out.columns.data();
    Sum* const values = out.values.data();
    const std::size_t cols = all.cols();
    index_range ahead{cuts[part], cuts[part + 1]};
    for (std::size_t k = some.first; k < some.last;) {
      const std::size_t row = given[k].row;
      if (row >= ahead.last || row + 1 < ahead.first || given[k].col >= cols) return void(holds = false);
      for (; ahead.first <= row; ++ahead.first) offsets[ahead.first] = to_local(k);
      for (; k < some.last && given[k].row == row && given[k].col < cols; ++k) {
        prefetch_ahead(given + k, vector_lookahead);
        columns[k] = to_local(given[k].col);
        values[k] = convert<Sum>(given[k].value);
      }
    }
  });
  if (!holds) return std::nullopt;
  std::fill(out.offsets.data() + cuts.back(), out.offsets.data() + out.rows + 1, to_local(all.size()));
  sort_rows(out, {}, threads);
  return out;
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
  auto any_order =
      detail::assembler_for<sum>(entries, rows, cols, thread_count(threads));  // checks the sizes
  if (auto done = detail::assemble_by_rows<sum>(entries, thread_count(threads))) return std::move(*done);
  return detail::assemble_edits(std::move(any_order), entries.size(), for_each_edit);
}

}  // namespace lacuna::inline LACUNA_ABI
