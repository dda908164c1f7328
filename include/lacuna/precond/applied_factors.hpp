// What a preconditioner does with its factors, whichever method found them.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <lacuna/precond/factor_pair.hpp>
#include <lacuna/precond/factorisation.hpp>

namespace lacuna::inline LACUNA_ABI {

/// z = Q U^-1 L^-1 r on vectors of `T`, for factors that are stored and summed in `Precision`. Users meet it
/// as the base of `factored_preconditioner`.
template <number T, precision Precision, space Space>
class applied_factors {
 public:
  using factor = triangular<automatic, Precision>;

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const detail::applied_to<T> local(home_, r, z);
    lower_factor().solve(local.r, local.z);
    apply_second_half(local.z);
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
    const detail::applied_to<T> local(home_, r, z);
    if (local.r.data() != local.z.data()) std::ranges::copy(local.r, local.z.begin());
    for (std::size_t k = exchanges_.size(); k-- > 0;)
      std::swap(local.z[exchanges_[k].first], local.z[exchanges_[k].second]);
    upper_factor().solve_transposed(local.z, local.z, conjugated);
    lower_factor().solve_transposed(local.z, local.z, conjugated);
  }

  /// L, with its unit diagonal, and U, of this process's block.
  [[nodiscard]] const factor& lower_factor() const { return factors().l; }
  [[nodiscard]] const factor& upper_factor() const { return factors().u; }

  /// The memory that the factors take.
  [[nodiscard]] std::size_t bytes() const { return lower_factor().bytes() + upper_factor().bytes(); }
  [[nodiscard]] const Space& space() const { return home_; }

 protected:
  applied_factors(std::string_view name, Space home, const factor_options& options)
      : name_(name), home_(std::move(home)), options_(options) {
    options_.threads = thread_count(options.threads == 0 ? home_.threads() : options.threads);
  }

  [[nodiscard]] const detail::factor_pair<Precision>& factors() const {
    if (!is_factored_ || !factors_)
      detail::fail<numeric_error>(name_, " has no factors, since its last update failed");
    return *factors_;
  }

  template <number Factoring>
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

  std::string_view name_;
  Space home_;
  factor_options options_;
  std::optional<detail::factor_pair<Precision>> factors_;
  bool is_factored_ = false;

 private:
  sparsity laid_out_;  // the pattern of the factors, for a method that may change it
  std::vector<std::pair<local_index, local_index>> exchanges_;
};

}  // namespace lacuna::inline LACUNA_ABI
