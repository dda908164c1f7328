// The preconditioner of every factorisation that applies as z = Q U^-1 L^-1 r.
#pragma once

#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include <lacuna/precond/factor_input.hpp>
#include <lacuna/precond/factor_pair.hpp>
#include <lacuna/precond/factorisation.hpp>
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
class factored_preconditioner {
 public:
  using factor = triangular<automatic, Precision>;

  /// Throws, naming the row, at a pivot that is zero or not finite.
  template <assembled_operator A>
  explicit factored_preconditioner(const A& a, const factor_options& options = {})
      : home_(a.range_space()), options_(options) {
    options_.threads = thread_count(options.threads == 0 ? home_.threads() : options.threads);
    update(a);
  }

  /// Factors new values on the old analysis. The factors are overwritten, so if that fails, the
  /// preconditioner cannot be applied until an update succeeds.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square(a, Method::name);
    home_.require_same(a.range_space(), "the matrix's diagonal", "the preconditioner");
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

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const std::span<const T> in = detail::local_operand(home_, r, "r", "the preconditioner");
    const std::span<T> out = detail::local_operand(home_, z, "z", "the preconditioner");
    detail::require_same_or_apart(r, z, "r and z");
    lower_factor().solve(in, out);
    apply_second_half(out);
  }

  /// `apply`, unchecked, with vector work inside its sweeps. Returns false, having done nothing, if it
  /// cannot.
  bool apply_fused(const T* r, T* z, const fused_work& work) const {
    const auto& [l, u] = factors();
    if (!exchanges_.empty() || std::max(l.schedule().lanes(), u.schedule().lanes()) > work.parts)
      return false;
    detail::solve_between(l, r, z, work.before, {});
    detail::solve_between(u, z, z, {}, work.after);
    return true;
  }

  /// `apply` in two halves, for a Hermitian M = L D L^H. The first sets z = L^-1 r and w = D^-1 z, so that
  /// (z, w) is (r, M^-1 r) already.
  void apply_first_half(std::span<const T> r, std::span<T> z, std::span<T> w) const {
    lower_factor().solve(r, z);
    detail::divide_by_diagonal(upper_factor(), z.data(), w.data(), options_.threads);
  }
  void apply_second_half(std::span<T> z) const {
    upper_factor().solve(z, z);
    for (const auto& [j, k] : exchanges_) std::swap(z[j], z[k]);
  }

  /// z = M^-T r, or with `conjugated` the conjugate transpose.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply_transposed(const R& r, Z&& z, bool conjugated = false) const {
    const std::span<const T> in = detail::local_operand(home_, r, "r", "the preconditioner");
    const std::span<T> out = detail::local_operand(home_, z, "z", "the preconditioner");
    detail::require_same_or_apart(r, z, "r and z");
    if (in.data() != out.data()) std::ranges::copy(in, out.begin());
    for (const auto& [j, k] : std::views::reverse(exchanges_)) std::swap(out[j], out[k]);
    upper_factor().solve_transposed(out, out, conjugated);
    lower_factor().solve_transposed(out, out, conjugated);
  }

  /// L, with its unit diagonal, and U, of this process's block.
  [[nodiscard]] const factor& lower_factor() const { return factors().l; }
  [[nodiscard]] const factor& upper_factor() const { return factors().u; }

  /// The share by which this process had to shift its diagonal: 0 if it did not.
  [[nodiscard]] double shift() const { return shift_; }

  /// The memory that the factors take.
  [[nodiscard]] std::size_t bytes() const { return lower_factor().bytes() + upper_factor().bytes(); }
  [[nodiscard]] const Space& space() const { return home_; }

 private:
  [[nodiscard]] const detail::factor_pair<Precision>& factors() const {
    if (!is_factored_ || !factors_)
      detail::fail<numeric_error>(Method::name, " has no factors, since its last update failed");
    return *factors_;
  }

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
      take(method_->factor(compressed_rows<Factoring>{a, std::move(copy)}, home_.first()), options);
    }
  }

  void take(lu_factors<Factoring> made, const matrix_options& options) {
    const bool whole_blocks = made.block_size > 1;
    if (!factors_ || !detail::same_pattern(made.lu, laid_out_)) {
      laid_out_ = made.lu;
      factors_.emplace(
          whole_blocks ? detail::layout_choice(made.lu, made.block_size) : detail::layout_choice(made.lu),
          made.lu, whole_blocks, home_.first(), options);
    }
    for (factor* part : {&factors_->u, &factors_->l})
      detail::with_layout(part->layout(), [&](auto& layout) { layout.fill(made.lu, options); });
    // Each cycle of the order is walked by exchanges with its first member.
    buffer<local_index>& order = made.column_order;
    exchanges_.clear();
    for (local_index k = 0; k < order.size(); ++k) {
      while (order[k] != k) std::swap(order[k], order[exchanges_.emplace_back(k, order[k]).second]);
    }
  }

  Space home_;
  factor_options options_;
  std::optional<detail::factor_input<Factoring>> input_;
  sparsity block_rows_;  // the offsets that stand in for it while blocks are borrowed
  std::optional<Method> method_;
  std::optional<detail::factor_pair<Precision>> factors_;
  sparsity laid_out_;  // the pattern of the factors, for a method that may change it
  std::vector<std::pair<local_index, local_index>> exchanges_;
  double shift_ = 0;
  bool is_factored_ = false;
};

/// What a function such as `ilu0<Storage, Factoring>(A)` returns.
template <class Method, precision_request Storage, precision_request Factoring, assembled_operator A>
using factored_for =
    factored_preconditioner<Method, value_t<A>, detail::precision_for<Storage, value_t<A>>,
                            storage_t<detail::precision_for<Factoring, value_t<A>>>, space_t<A>>;

}  // namespace lacuna::inline LACUNA_ABI
