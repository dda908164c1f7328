// The incomplete LU factorisations without fill: ILU(0) and DILU.
#pragma once

#include <string_view>
#include <variant>

#include <lacuna/precond/eliminate_blocks.hpp>
#include <lacuna/precond/eliminate_runs.hpp>
#include <lacuna/precond/factored.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// Gaussian elimination that keeps to the pattern, or with `DiagonalOnly` changes only the diagonal.
template <bool DiagonalOnly>
class no_fill_method {
 public:
  static constexpr std::string_view name = DiagonalOnly ? "dilu" : "ilu0";

  no_fill_method(const sparsity& a, const factor_options& options) : layout_(choose(a, options.block_size)) {}

  explicit no_fill_method(layout_choice blocks) : layout_(std::move(blocks)) {}

  /// Whether it would choose these full blocks itself.
  static bool takes_blocks(std::size_t size, std::size_t rows, const factor_options& options) {
    if (options.block_size != 0 || DiagonalOnly) return size > 1 && size == options.block_size;
    return size > 1 && size <= 6 && rows >= least_rows_for_blocks;
  }

  [[nodiscard]] const layout_choice& layout() const { return layout_; }

  template <number F, precision Precision>
  void factor_into(const sparsity& a, const F* values, factor_pair<Precision>& factors,
                   bool by_blocks) const {
    using any = swept_choice<Precision>;
    const sweep::automatic::plan& plan = factors.l.schedule();
    const auto run = [&](auto&& engine) {
      std::size_t lead = max_local_size;
      if constexpr (requires { engine.lead(); }) lead = engine.lead();
      eliminate_on(
          plan, [&](std::size_t lane, index_range groups) { engine.eliminate(lane, groups); }, lead);
    };
    with_layout(factors.l.layout(), [&]<class Layout>(Layout& l) {
      auto& u = std::get<Layout>(factors.u.layout().chosen);
      const elimination<F> job{name, a, values, DiagonalOnly, l.shape().first_row, by_blocks};
      if constexpr (std::same_as<Layout, typename any::diagonals>) {
        run(run_elimination<F, Precision>(job, layout_.diagonals, l, u, plan.lanes()));
      } else if constexpr (std::same_as<Layout, typename any::blocks>) {
        run(block_elimination<F, Precision>(job, layout_.blocks, l, u, plan.lanes()));
      } else {
        run(row_elimination<F, Precision>(job, l, u, plan.lanes()));
      }
    });
  }

 private:
  /// On full blocks, ILU(0) by blocks has the same product L U as by single entries. DILU has not.
  static layout_choice choose(const sparsity& a, std::size_t size) {
    if (size != 0 || DiagonalOnly) return {a, std::max<std::size_t>(size, 1)};
    layout_choice likely(a, likely_block_size(a, 1));
    const std::size_t slots = likely.blocks.entries() * likely.block_size * likely.block_size;
    if (likely.block_size == 1 || slots == a.entries()) return likely;
    return {a, 1};
  }

  layout_choice layout_;
};

}  // namespace detail

/// L U equals A on A's pattern and diagonal.
using ilu0_method = detail::no_fill_method<false>;

/// L U = (D + A_lower) D^-1 (D + A_upper) equals A on the diagonal.
using dilu_method = detail::no_fill_method<true>;

/// The ILU(0) preconditioner of A. It is stored in `Storage`, and factored and summed in A's compute
/// precision unless `Factoring` or a `mixed` storage says otherwise.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
factored_for<ilu0_method, Storage, Factoring, A> ilu0(const A& a, const factor_options& options = {}) {
  return factored_for<ilu0_method, Storage, Factoring, A>(a, options);
}

/// The diagonal ILU preconditioner of A, with precisions as in `ilu0`.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
factored_for<dilu_method, Storage, Factoring, A> dilu(const A& a, const factor_options& options = {}) {
  return factored_for<dilu_method, Storage, Factoring, A>(a, options);
}

}  // namespace lacuna::inline LACUNA_ABI
