// The Jacobi preconditioner.
#pragma once

#include <lacuna/precond/precision_for.hpp>
#include <lacuna/sparse/diagonal.hpp>
#include <lacuna/triangular/scaled_rows.hpp>

namespace lacuna::inline LACUNA_ABI {

/// z_i = r_i / a_ii. Make one with `jacobi(A)`.
template <precision Precision, space Space = serial_space>
class jacobi_preconditioner {
  using T = compute_t<Precision>;
  using stored = detail::per_row_t<Precision>;

 public:
  template <assembled_operator A>
  explicit jacobi_preconditioner(const A& a) : home_(a.range_space()) {
    update(a);
  }

  /// Takes the diagonal of a matrix of the same size. Throws, naming the row, if it has a zero.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square(a, "jacobi");
    home_.require_same(a.range_space(), "the matrix's diagonal", "the preconditioner");
    buffer<stored> inverse;
    home_.agree([&] {
      const auto entries = diagonal(a.local());
      inverse.resize(entries.size());
      for (std::size_t i = 0; i < entries.size(); ++i)
        inverse[i] = detail::invert_diagonal<stored>(entries[i], home_.first() + i);
    });
    inverse_ = std::move(inverse);
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const detail::vector_ref<const T> in{detail::local_operand(home_, r, "r", "the preconditioner").data()};
    const detail::vector_ref out{detail::local_operand(home_, z, "z", "the preconditioner").data()};
    detail::for_each_element<T>(home_.size(), home_.threads(), [in, out, inverse = inverse_.data()](auto i) {
      out[i] = i.template widened<T>(inverse) * in[i];
    });
  }

  [[nodiscard]] const Space& space() const { return home_; }

 private:
  Space home_;
  buffer<stored> inverse_;
};

/// The Jacobi preconditioner of A, stored in `Storage`: by default A's compute precision.
template <precision_request Storage = same_precision, assembled_operator A>
jacobi_preconditioner<detail::precision_for<Storage, value_t<A>>, space_t<A>> jacobi(const A& a) {
  return jacobi_preconditioner<detail::precision_for<Storage, value_t<A>>, space_t<A>>(a);
}

}  // namespace lacuna::inline LACUNA_ABI
