// The preconditioner of every factorisation that applies as z = Q U^-1 L^-1 r.
#pragma once

#include <optional>

#include <lacuna/precond/factorisation.hpp>
#include <lacuna/precond/precision_for.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/triangular/triangular.hpp>

namespace lacuna::inline LACUNA_ABI {

/// z = Q U^-1 L^-1 r on vectors of `T`, for the factors that `Method` computes in `Factoring` and that are
/// stored and summed in `Precision`. Across ranks, each factors its own diagonal block.
template <class Method, number T, precision Precision = T, number Factoring = T, space Space = serial_space>
  requires factorisation<Method, Factoring>
class factored_preconditioner {
 public:
  using factor = triangular<csr, Precision>;

  /// Throws, naming the row, at a pivot that is zero or not finite.
  template <assembled_operator A>
  explicit factored_preconditioner(const A& a, const factor_options& options = {})
      : home_(a.range_space()), options_(options) {
    if (options_.threads == 0) options_.threads = home_.threads();
    update(a);
  }

  /// Factors new values on the old analysis.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square(a, Method::name);
    home_.require_same(a.range_space(), "the matrix's diagonal", "the preconditioner");
    home_.agree([&] {
      const std::size_t first = home_.first();
      auto given = a.local().to_rows();
      compressed_rows<Factoring> rows{sparsity(given)};
      detail::copy_into(rows.values, given.values, 1);
      rows = detail::with_whole_blocks(std::move(rows), std::max<std::size_t>(options_.block_size, 1));
      if (!method_) method_.emplace(rows, options_);
      lu_factors<Factoring> made = method_->factor(std::move(rows), first);
      const matrix_options options{.threads = options_.threads};
      lower_.emplace(made.lu, lower, unit_diagonal, options, first);
      upper_.emplace(made.lu, upper, stored_diagonal, options, first);
      order_ = std::move(made.column_order);
    });
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const std::span<const T> in = detail::local_operand(home_, r, "r", "the preconditioner");
    const std::span<T> out = detail::local_operand(home_, z, "z", "the preconditioner");
    lower_factor().solve(in, out);
    upper_factor().solve(out, out);
    if (order_.empty()) return;
    const std::vector<T> solved(out.begin(), out.end());
    for (std::size_t k = 0; k < order_.size(); ++k) out[order_[k]] = solved[k];
  }

  /// L, with its unit diagonal, and U, of this process's block.
  [[nodiscard]] const factor& lower_factor() const { return *lower_; }
  [[nodiscard]] const factor& upper_factor() const { return *upper_; }

  [[nodiscard]] const Space& space() const { return home_; }

 private:
  Space home_;
  factor_options options_;
  std::optional<Method> method_;
  std::optional<factor> lower_;
  std::optional<factor> upper_;
  buffer<local_index> order_;
};

/// What a function such as `ilu0<Storage, Factoring>(A)` returns.
template <class Method, precision_request Storage, precision_request Factoring, assembled_operator A>
using factored_for =
    factored_preconditioner<Method, value_t<A>, detail::precision_for<Storage, value_t<A>>,
                            storage_t<detail::precision_for<Factoring, value_t<A>>>, space_t<A>>;

}  // namespace lacuna::inline LACUNA_ABI
