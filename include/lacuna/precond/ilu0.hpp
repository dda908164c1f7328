// The incomplete LU factorisation without fill.
#pragma once

#include <optional>

#include <lacuna/precond/ilu0_factor.hpp>
#include <lacuna/precond/precision_for.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/triangular/triangular.hpp>

namespace lacuna::inline LACUNA_ABI {

/// z = U^-1 L^-1 r, where L U equals A on A's pattern and diagonal. Across ranks, each factors its own
/// diagonal block. Make one with `ilu0(A)`.
template <precision Precision, space Space = serial_space>
class ilu0_preconditioner {
  using T = compute_t<Precision>;

 public:
  using factor = triangular<csr, Precision>;

  /// Throws, naming the row, at a zero pivot.
  template <assembled_operator A>
  explicit ilu0_preconditioner(const A& a) : home_(a.range_space()) {
    update(a);
  }

  /// Factors new values on the same pattern, and keeps the schedules. An error leaves all as it was.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square(a, "ilu0");
    home_.require_same(a.range_space(), "the matrix's diagonal", "the preconditioner");
    std::optional<factors> fresh;
    home_.agree([&] { fresh = factored(a.local().to_rows()); });
    factors_ = std::move(fresh);
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const std::span<const T> in = detail::local_operand(home_, r, "r", "the preconditioner");
    const std::span<T> out = detail::local_operand(home_, z, "z", "the preconditioner");
    lower_factor().solve(in, out);
    upper_factor().solve(out, out);
  }

  /// L, with its unit diagonal, and U, of this process's block.
  [[nodiscard]] const factor& lower_factor() const { return factors_->lower; }
  [[nodiscard]] const factor& upper_factor() const { return factors_->upper; }

  [[nodiscard]] const Space& space() const { return home_; }

 private:
  struct factors {
    factor lower;
    factor upper;
  };

  template <number U>
  [[nodiscard]] factors factored(compressed_rows<U> block) const {
    const std::size_t first = home_.first();
    const compressed_rows<U> lu = detail::factor_ilu0(std::move(block), first);
    return detail::within_block(first, first, [&] {
      if (!factors_) {
        const matrix_options options{.threads = home_.threads()};
        return factors{{lu, lower, unit_diagonal, options, first},
                       {lu, upper, stored_diagonal, options, first}};
      }
      factors fresh = *factors_;
      fresh.lower.update(lu);
      fresh.upper.update(lu);
      return fresh;
    });
  }

  Space home_;
  std::optional<factors> factors_;
};

/// The ILU(0) preconditioner of A. It is factored and summed in A's compute precision, and stored in
/// `Storage`.
template <precision_request Storage = same_precision, assembled_operator A>
ilu0_preconditioner<detail::precision_for<Storage, value_t<A>>, space_t<A>> ilu0(const A& a) {
  return ilu0_preconditioner<detail::precision_for<Storage, value_t<A>>, space_t<A>>(a);
}

}  // namespace lacuna::inline LACUNA_ABI
