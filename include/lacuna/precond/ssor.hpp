// Symmetric successive over-relaxation.
#pragma once

#include <lacuna/precond/factored.hpp>
#include <lacuna/precond/inverse_blocks.hpp>

namespace lacuna::inline LACUNA_ABI {

/// For A = L + D + U and the relaxation factor w, the factors are I + w L D^-1 and (D + w U) / (w (2 - w)).
class ssor_method {
 public:
  static constexpr std::string_view name = "ssor";

  ssor_method(const sparsity& /*a*/, const factor_options& options)
      : block_(std::max<std::size_t>(options.block_size, 1)),
        relaxation_(options.relaxation),
        threads_(options.threads) {
    if (!(relaxation_ > 0) || relaxation_ >= 2)
      detail::fail<argument_error>("relaxation is ", relaxation_, "; it must lie between 0 and 2");
  }

  template <number T>
  [[nodiscard]] lu_factors<T> factor(compressed_rows<T> a, std::size_t first_row) const {
    const compressed_rows<T> inverses =
        detail::inverse_blocks(a, a.values.data(), block_, name, first_row, threads_);
    const auto w = detail::convert<real_t<T>>(relaxation_);
    const auto of_diagonal = detail::convert<real_t<T>>(1 / (relaxation_ * (2 - relaxation_)));
    detail::for_each_row_share(a, threads_, 1, [&](std::size_t, index_range share) {
      std::vector<T> given(std::min(block_, a.rows));
      for (std::size_t i = share.first; i < share.last; ++i) {
        const index_range own = detail::piece(a.rows, block_, i / block_);
        std::size_t k = a.offsets[i];
        for (; a.columns[k] < own.first; k += block_) {
          for (std::size_t c = 0; c < block_; ++c) given[c] = std::exchange(a.values[k + c], T(0)) * w;
          add_product(given, &inverses.values[a.columns[k] * block_], &a.values[k]);
        }
        for (; k < a.offsets[i + 1]; ++k)
          a.values[k] = a.values[k] * (a.columns[k] < own.last ? of_diagonal : w * of_diagonal);
      }
    });
    return {std::move(a), block_};
  }

 private:
  // out += row block, for a block that is stored by rows.
  template <number T>
  static void add_product(const std::vector<T>& row, const T* block, T* out) {
    for (const T& element : row) {
      for (std::size_t c = 0; c < row.size(); ++c) out[c] += detail::times(element, *block++);
    }
  }

  std::size_t block_;
  double relaxation_;
  std::size_t threads_;
};

/// The SSOR preconditioner of A: a forward and a backward sweep, from zero. It reads `relaxation` and
/// `block_size`.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
factored_for<ssor_method, Storage, Factoring, A> ssor(const A& a, const factor_options& options = {}) {
  return factored_for<ssor_method, Storage, Factoring, A>(a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
