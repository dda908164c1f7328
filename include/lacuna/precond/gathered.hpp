// A preconditioner of the whole matrix, on one process.
#pragma once

#include <optional>
#include <utility>

#include <lacuna/dataflow/workspaces.hpp>
#include <lacuna/precond/local_solver.hpp>
#include <lacuna/sparse/row_algebra.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Make one with `gathered(A, factory)`. Its constructor and `apply` are collective.
template <number T, space Space = serial_space>
class gathered_preconditioner {
  using algebra = detail::row_algebra<Space>;

 public:
  template <assembled_operator A>
  gathered_preconditioner(const A& a, const detail::local_factory<T>& make) : home_(a.range_space()) {
    detail::require_square(a, "gathered");
    const Space root = algebra::gathered(home_, SIZE_MAX);
    const index_range mine = detail::owned_in(home_);
    const index_range all = detail::owned_in(root);
    detail::own_rows<T> there;
    detail::own_rows<T> back;
    home_.agree([&] {
      there = detail::identity_rows<T>(all, mine);
      back = detail::identity_rows<T>(mine, all);
    });
    auto whole = algebra::product(there, home_, detail::own_rows_of<T>(a));
    home_.agree([&] {
      inner_ = make(detail::with_own_columns(std::move(whole), all, home_.threads()).local, home_.threads());
      scratch_.lend([](buffer<T>&) {}, 2 * all.size());
    });
    const auto store = algebra::template maker<csr, T>(a);
    there_ = store(root, home_, std::move(there));
    back_ = store(home_, root, std::move(back));
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const T* const in = detail::local_operand(home_, r, "r", "the preconditioner").data();
    T* const out = detail::local_operand(home_, z, "z", "the preconditioner").data();
    const std::size_t size = there_->range_space().size();
    scratch_.lend(
        [&](buffer<T>& both) {
          there_->apply({in, both.data()});
          inner_.apply(std::span(both).first(size), std::span(both).last(size));
          back_->apply({both.data() + size, out});
        },
        2 * size);
  }

  [[nodiscard]] const Space& space() const { return home_; }

 private:
  Space home_;
  detail::any_preconditioner<T> inner_;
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
