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
    detail::require_square_on(home_, a, "jacobi");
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
    apply_transposed(r, z, false);
  }

  /// z = M^-T r, or with `conjugated` the conjugate transpose.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply_transposed(const R& r, Z&& z, bool conjugated = false) const {
    const detail::applied_to<T> local(home_, r, z);
    divide(local.r.data(), local.z.data(), {{}, {}, home_.threads()}, conjugated);
  }

  /// `apply`, unchecked, with vector work on each chunk.
  bool apply_fused(const T* r, T* z, const fused_work& work) const {
    divide(r, z, work, false);
    return true;
  }

  [[nodiscard]] const Space& space() const { return home_; }

 private:
  void divide(const T* r, T* z, const fused_work& work, bool conjugated) const {
    const auto step = [in = detail::vector_ref{r}, out = detail::vector_ref{z}, inverse = inverse_.data(),
                       conjugated](auto i) {
      const auto factors = i.template widened<T>(inverse);
      out[i] = (complex_number<T> && conjugated ? factors.conjugate() : factors) * in[i];
    };
    detail::for_each_chunk(home_.size(), work.parts, [step, work](std::size_t part, index_range chunk) {
      if (work.before) work.before(part, chunk);
      detail::for_each_lanes<T>(chunk, step);
      if (work.after) work.after(part, chunk);
    });
  }

  Space home_;
  buffer<stored> inverse_;
};

/// The Jacobi preconditioner of A, stored in `Storage`: by default A's compute precision.
template <class Storage = same_precision, assembled_operator A>
jacobi_preconditioner<detail::precision_for<Storage, value_t<A>>, space_t<A>> jacobi(const A& a) {
  return jacobi_preconditioner<detail::precision_for<Storage, value_t<A>>, space_t<A>>(a);
}

}  // namespace lacuna::inline LACUNA_ABI
