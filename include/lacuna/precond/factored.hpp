// The preconditioner of every factorisation that applies as z = Q U^-1 L^-1 r.
#pragma once

#include <optional>
#include <utility>

#include <lacuna/precond/applied_factors.hpp>
#include <lacuna/precond/factor_input.hpp>
#include <lacuna/precond/precision_for.hpp>
#include <lacuna/precond/shift.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A method that writes its factors straight into their layouts, which it chooses from the pattern.
template <class M>
concept direct_factorisation = requires(const M& method) {
  { method.layout() } -> std::same_as<const layout_choice&>;
};

}  // namespace detail

/// z = Q U^-1 L^-1 r on vectors of `T`, for the factors that `Method` computes in `Factoring` and that are
/// stored and summed in `Precision`. Across ranks, each factors its own diagonal block.
template <class Method, number T, precision Precision = T, number Factoring = T, space Space = serial_space>
  requires factorisation<Method, Factoring> || detail::direct_factorisation<Method>
class factored_preconditioner : public applied_factors<T, Precision, Space> {
  using base = applied_factors<T, Precision, Space>;
  using base::factors_, base::home_, base::is_factored_, base::options_;

 public:
  /// Throws, naming the row, at a pivot that is zero or not finite.
  template <assembled_operator A>
  explicit factored_preconditioner(const A& a, const factor_options& options = {})
      : base(Method::name, a.range_space(), options) {
    update(a);
  }

  /// Factors new values on the old analysis. The factors are overwritten, so if that fails, the
  /// preconditioner cannot be applied until an update succeeds.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square_on(home_, a, Method::name);
    buffer<Factoring> copy;
    const Factoring* values = nullptr;
    home_.agree([&] {
      detail::within_block(home_.first(), home_.first(), [&] {
        values = borrow_blocks(a.local());
        if (values != nullptr) return;
        if (!method_) analyse(a.local());
        values = input_->values(a.local(), copy, options_.threads);
      });
    });
    is_factored_ = false;
    home_.agree([&] {
      if (!input_) return factor_once(values, {});
      shift_ =
          detail::retry_with_shift(input_->pattern(), values, options_.shift, [&](const Factoring* given) {
            factor_once(given, options_.shift == 0 ? std::move(copy) : buffer<Factoring>());
          });
    });
    is_factored_ = true;
  }

  /// The share by which this process had to shift its diagonal: 0 if it did not.
  [[nodiscard]] double shift() const { return shift_; }

 private:
  template <sparse_matrix A>
  void analyse(const A& a) {
    detail::require_block_size(options_.block_size);
    input_.emplace(a, options_.block_size);
    method_.emplace(input_->pattern(), options_);
  }

  /// The values of a matrix of full blocks, for as long as its pattern is the one that was analysed. Else
  /// null.
  template <sparse_matrix A>
  const Factoring* borrow_blocks([[maybe_unused]] const A& a) {
    if constexpr (detail::direct_factorisation<Method>) {
      if (input_ || options_.shift != 0) return nullptr;
      detail::lent_blocks<Factoring> lent = detail::blocks_of<Factoring>(a);
      if (!method_) {
        if (lent.values == nullptr || !Method::takes_blocks(lent.size, home_.size(), options_))
          return nullptr;
        block_rows_ = detail::rows_of_blocks(lent.pattern, lent.size, false);
        method_.emplace(detail::layout_choice(lent.size, lent.pattern));
      }
      const detail::layout_choice& known = method_->layout();
      if (lent.values != nullptr && detail::same_pattern(lent.pattern, known.blocks)) return lent.values;
      input_.emplace(detail::rows_of_blocks(known.blocks, known.block_size, true));
    }
    return nullptr;
  }

  /// `copy` holds the values, unless it is empty.
  void factor_once(const Factoring* values, buffer<Factoring> copy) {
    const sparsity& a = input_ ? input_->pattern() : block_rows_;
    const matrix_options options{.threads = options_.threads};
    if constexpr (detail::direct_factorisation<Method>) {
      if (!factors_) factors_.emplace(method_->layout(), a, true, home_.first(), options);
      method_->factor_into(a, values, *factors_, !input_);
    } else {
      if (copy.empty()) copy.assign(values, values + a.entries());
      this->take(method_->factor(compressed_rows<Factoring>{a, std::move(copy)}, home_.first()), options);
    }
  }

  std::optional<detail::factor_input<Factoring>> input_;
  sparsity block_rows_;  // the offsets that stand in for it while blocks are borrowed
  std::optional<Method> method_;
  double shift_ = 0;
};

/// What a function such as `ilu0<Storage, Factoring>(A)` returns.
template <class Method, class Storage, class Factoring, assembled_operator A>
using factored_for = factored_preconditioner<Method, value_t<A>, detail::precision_for<Storage, value_t<A>>,
                                             detail::factoring_for<Factoring, value_t<A>>, space_t<A>>;

}  // namespace lacuna::inline LACUNA_ABI
