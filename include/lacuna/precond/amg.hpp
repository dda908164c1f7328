// Algebraic multigrid by aggregation.
#pragma once

#include <ostream>
#include <string>

#include <lacuna/precond/multigrid.hpp>
#include <lacuna/precond/precision_for.hpp>
#include <lacuna/sparse/automatic.hpp>

namespace lacuna::inline LACUNA_ABI {

/// One multigrid cycle on vectors of `T`, with levels that are stored and summed in `Precision`. It is
/// linear, and Hermitian positive definite if A is. Make one with `amg(A)`.
template <number T, precision Precision = T, space Space = serial_space>
class amg_preconditioner {
  using inner = compute_t<Precision>;

 public:
  template <assembled_operator A>
  explicit amg_preconditioner(const A& a, amg_options options = {},
                              detail::local_factory<inner> smoother = {})
      : home_(a.range_space()),
        levels_({detail::row_algebra<Space>::template maker<automatic, Precision>(a), std::move(smoother),
                 std::move(options)}) {
    update(a);
  }

  /// Takes a matrix of the same size, and keeps the aggregates. If that fails, the preconditioner cannot be
  /// applied until an update succeeds.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square_on(home_, a, "amg");
    factor_ = real_t<T>(1) / detail::typical_size(a);
    levels_.build(home_, detail::own_rows_of<inner>(a, factor_));
  }

  /// Collective. r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const detail::applied_to<T> local(home_, r, z);
    const auto load = [&](inner* b) {
      detail::for_each_share(home_.size(), detail::parts_for(home_.size(), home_.threads()),
                             [=](std::size_t, index_range share) {
                               detail::transform_n(
                                   local.r.data() + share.first, share.size(), b + share.first,
                                   [](const T& value) { return detail::convert<inner>(value); });
                             });
    };
    levels_.apply(load, [&](const inner* x) {
      detail::for_each_element<T>(home_.size(), home_.threads(),
                                  [=, to = detail::vector_ref{local.z.data()}, factor = T(factor_)](auto i) {
                                    to[i] = factor * i.template widened<T>(x);
                                  });
    });
  }

  [[nodiscard]] std::size_t levels() const { return levels_.levels(); }

  /// This process's memory for the levels.
  [[nodiscard]] std::size_t bytes() const { return levels_.bytes(); }
  [[nodiscard]] const Space& space() const { return home_; }

  /// A table of the levels. Printing the preconditioner gives the same.
  [[nodiscard]] std::string summary() const { return levels_.summary(); }
  friend std::ostream& operator<<(std::ostream& out, const amg_preconditioner& m) {
    return out << m.summary();
  }

 private:
  Space home_;
  real_t<T> factor_ = real_t<T>(1);  // by which the levels are scaled
  detail::multigrid<inner, Space> levels_;
};

/// What `amg<Storage>(A)` returns.
template <class Storage, assembled_operator A>
using amg_for = amg_preconditioner<value_t<A>, detail::precision_for<Storage, value_t<A>>, space_t<A>>;

/// The multigrid preconditioner of A. Its levels are stored in `Storage`, and summed in A's compute precision
/// unless a `mixed` storage says otherwise. The smoother is a Chebyshev polynomial in Jacobi.
template <class Storage = same_precision, assembled_operator A>
amg_for<Storage, A> amg(const A& a, amg_options options = {}) {
  return amg_for<Storage, A>(a, std::move(options));
}

/// The same with a smoother that `make` builds from each level's diagonal block, and that can work in place.
template <class Storage = same_precision, assembled_operator A,
          preconditioner_factory<compute_t<detail::precision_for<Storage, value_t<A>>>> Factory>
amg_for<Storage, A> amg(const A& a, amg_options options, Factory make) {
  using inner = compute_t<detail::precision_for<Storage, value_t<A>>>;
  return amg_for<Storage, A>(a, std::move(options), detail::erase_factory<inner>(std::move(make)));
}

}  // namespace lacuna::inline LACUNA_ABI
