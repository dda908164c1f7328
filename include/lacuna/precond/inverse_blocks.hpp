// The inverses of a matrix's diagonal blocks.
#pragma once

#include <numeric>

#include <lacuna/precond/factorisation.hpp>
#include <lacuna/triangular/dense_block.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The block diagonal matrix of the inverses, whose last block may be smaller. Block k starts at value
/// k `size`^2. Throws for a singular block, naming `method` and a row that is counted from `first_row`.
template <number T>
compressed_rows<T> inverse_blocks(const sparsity& a, const T* values, std::size_t size,
                                  std::string_view method, std::size_t first_row, std::size_t threads) {
  auto out = rows_of_lengths<T>(a.rows, a.cols, threads,
                                [&](std::size_t i) { return piece(a.rows, size, i / size).size(); });
  for_each_row_share(out, threads, size, [&](std::size_t, index_range share) {
    for_each_piece(share, size, [&](index_range rows) {
      T* const block = out.values.data() + out.offsets[rows.first];
      std::fill_n(block, rows.size() * rows.size(), T(0));
      for (std::size_t i = rows.first; i < rows.last; ++i) {
        std::iota(&out.columns[out.offsets[i]], &out.columns[out.offsets[i]] + rows.size(),
                  to_local(rows.first));
        for (std::size_t k = a.lower_bound(i, rows.first); k < a.offsets[i + 1] && a.columns[k] < rows.last;
             ++k) {
          if (!is_finite(values[k])) require_pivot(method, values[k], first_row + i);
          out.values[out.offsets[i] + a.columns[k] - rows.first] = values[k];
        }
      }
      // Stored by rows it is the transpose, and so is its inverse.
      std::size_t failed = 0;
      with_size<1, 4>(rows.size(), [&](auto fixed) { failed = invert_block(block, fixed); });
      if (failed < rows.size()) require_pivot(method, T(0), first_row + rows.first + failed);
    });
  });
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
