// A preconditioner of the whole matrix, on one process.
#pragma once

#include <optional>
#include <utility>

#include <lacuna/core/held_failure.hpp>
#include <lacuna/dataflow/workspaces.hpp>
#include <lacuna/precond/local_solver.hpp>
#include <lacuna/sparse/row_algebra.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Make one with `gathered(A, factory)`. All but `space` is collective.
template <number T, space Space = serial_space>
class gathered_preconditioner {
  using algebra = detail::row_algebra<Space>;

 public:
  template <assembled_operator A>
  gathered_preconditioner(const A& a, detail::local_factory<T> make)
      : home_(a.range_space()), root_(algebra::gathered(home_, SIZE_MAX)), make_(std::move(make)) {
    update(a);
    const auto store = algebra::template maker<csr, T>(a);
    there_ = store(root_, home_, moving(home_, root_));
    back_ = store(home_, root_, moving(root_, home_));
  }

  /// Gathers the new values, and calls the factory again. An error leaves all as it was.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square_on(home_, a, "gathered");
    const auto there = moving(home_, root_);
    auto whole = algebra::product(there, home_, detail::own_rows_of<T>(a));
    detail::any_preconditioner<T> fresh;
    home_.agree([&] {
      fresh =
          make_(detail::with_own_columns(std::move(whole), detail::owned_in(root_), home_.threads()).local,
                home_.threads());
      scratch_.lend([](buffer<T>&) {}, 2 * root_.size());
    });
    inner_ = std::move(fresh);
    std::size_t lacking = inner_.ref().lacks_adjoint() ? 1 : 0;
    home_.max(std::span(&lacking, 1));
    has_transpose_ = lacking == 0;
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    on_root(r, z, [&](std::span<T> in, std::span<T> out) { inner_.apply(in, out); });
  }

  /// z = M^-T r, or with `conjugated` the conjugate transpose. Throws if what the factory made has none.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply_transposed(const R& r, Z&& z, bool conjugated = false) const {
    if (!has_transpose_) detail::fail<argument_error>("the gathered preconditioner has no transpose");
    on_root(r, z, [&](std::span<T> in, std::span<T> out) { inner_.apply_transposed(in, out, conjugated); });
  }

  [[nodiscard]] const Space& space() const { return home_; }

 private:
  [[nodiscard]] detail::own_rows<T> moving(const Space& from, const Space& to) const {
    detail::own_rows<T> identity;
    home_.agree([&] { identity = detail::identity_rows<T>(detail::owned_in(to), detail::owned_in(from)); });
    return identity;
  }

  template <class R, class Z>
  void on_root(const R& r, Z& z, function_ref<void(std::span<T>, std::span<T>)> solve) const {
    const detail::applied_to<T> local(home_, r, z);
    const std::size_t size = root_.size();
    scratch_.lend(
        [&](buffer<T>& both) {
          there_->apply({local.r.data(), both.data()});
          detail::held_failure failure;  // the others wait for z
          if (!failure.attempt([&] { solve(std::span(both).first(size), std::span(both).last(size)); }))
            std::ranges::fill(both, detail::convert<T>(std::nan("")));
          back_->apply({both.data() + size, local.z.data()});
          failure.rethrow();
        },
        2 * size);
  }

  Space home_;
  Space root_;
  detail::local_factory<T> make_;
  detail::any_preconditioner<T> inner_;
  bool has_transpose_ = false;
  std::optional<detail::stored_operator<T, Space>> there_;
  std::optional<detail::stored_operator<T, Space>> back_;
  detail::workspaces<buffer<T>> scratch_;
};

/// Gathers A on one rank, and applies there what `make` builds from it, such as a direct solver.
template <assembled_operator A, preconditioner_factory<value_t<A>> Factory>
gathered_preconditioner<value_t<A>, space_t<A>> gathered(const A& a, Factory make) {
  return {a, detail::erase_factory<value_t<A>>(std::move(make))};
}

}  // namespace lacuna::inline LACUNA_ABI
