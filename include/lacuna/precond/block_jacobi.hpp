// The block Jacobi preconditioner.
#pragma once

#include <lacuna/precond/approximate_inverse.hpp>
#include <lacuna/precond/inverse_blocks.hpp>
#include <lacuna/triangular/layout_choice.hpp>

namespace lacuna::inline LACUNA_ABI {

/// One factor: the inverses of the diagonal blocks.
class block_jacobi_method {
 public:
  static constexpr std::string_view name = "block_jacobi";

  /// The block size for a pattern that is not made of blocks, unless the options give one.
  static constexpr std::size_t usual_block_size = 4;

  template <number T>
  block_jacobi_method(const sparsity& a, const T* /*values*/, const factor_options& options)
      : block_(options.block_size), threads_(options.threads) {
    detail::require_block_size(block_);
    if (block_ != 0) return;
    block_ = detail::likely_block_size(a, 1.2);
    if (block_ == 1) block_ = usual_block_size;
  }

  template <number T>
  [[nodiscard]] std::vector<compressed_rows<T>> factors(const sparsity& a, const T* values,
                                                        std::size_t first_row) const {
    std::vector<compressed_rows<T>> out;
    out.push_back(detail::inverse_blocks(a, values, block_, name, first_row, threads_));
    return out;
  }

 private:
  std::size_t block_;
  std::size_t threads_;
};

/// z = D^-1 r for the diagonal blocks D of A, which are inverted in `Factoring` with partial pivoting and
/// stored in `Storage`. It reads `block_size`. Blocks are counted from each rank's first row.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
inverse_for<block_jacobi_method, Storage, Factoring, A> block_jacobi(const A& a,
                                                                     const factor_options& options = {}) {
  return inverse_for<block_jacobi_method, Storage, Factoring, A>(a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
