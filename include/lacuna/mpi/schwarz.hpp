// Restricted additive Schwarz (Cai and Sarkis, 1999).
#pragma once

#include <optional>
#include <utility>

#include <lacuna/mpi/halo.hpp>
#include <lacuna/mpi/row_algebra.hpp>
#include <lacuna/mpi/row_sources.hpp>
#include <lacuna/precond/local_solver.hpp>

namespace lacuna::inline LACUNA_ABI {

struct schwarz_options {
  /// The layers of other ranks' rows that each rank adds to its own. 0 is block Jacobi.
  std::size_t overlap = 1;
};

/// Each rank solves on its rows and the overlap, and keeps the result on its own. That is not symmetric. Make
/// one with `schwarz(A, factory)`. All but `space` is collective.
template <number T, comm_policy Comm = comm::overlap>
class schwarz_preconditioner {
 public:
  template <distributed_sparse A>
  schwarz_preconditioner(const A& a, detail::local_factory<T> make, const schwarz_options& options = {})
      : home_(a.range_space()), make_(std::move(make)), rows_(home_.owned(), {}) {
    detail::require_square(a, "schwarz");
    home_.group().require_same_everywhere(options.overlap, "the overlap");
    auto own = detail::own_rows_of<T>(a);
    for (std::size_t layer = 0, grown = 1; layer < options.overlap && grown != 0; ++layer) {
      home_.agree([&] {
        detail::extended_range wider = detail::columns_of(own);
        grown = wider.size() - std::exchange(rows_, wider).size();
      });
      fetch(own);
      home_.max(std::span(&grown, 1));
    }
    ghosts_.emplace(home_, rows_.others().all(), std::string(a.chosen_comm()));
    factor(std::move(own));
  }

  /// Takes new values, and keeps the overlap and the exchange. An error leaves all as it was.
  template <distributed_sparse A>
  void update(const A& a) {
    home_.require_same(a.range_space(), "the matrix's rows", "the preconditioner");
    auto own = detail::own_rows_of<T>(a);
    fetch(own);
    factor(std::move(own));
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const detail::applied_to<T> local(home_, r, z);
    const std::size_t below = rows_.others().place_of(home_.first());
    const T* const ghosts =
        ghosts_->fetch(local.r.data(), false, [&] { std::ranges::copy(local.r, r_.data() + below); });
    std::copy_n(ghosts, below, r_.data());
    std::copy_n(ghosts + below, rows_.others().size() - below, r_.data() + below + local.r.size());
    inner_.apply(r_, z_);
    std::copy_n(z_.data() + below, local.z.size(), local.z.data());
  }

  [[nodiscard]] const partition& space() const { return home_; }

 private:
  void fetch(detail::own_rows<T>& own) const {
    std::erase_if(own.coupled, [&](const auto& e) { return !own.block.rows.contains(e.row); });
    detail::fetch_rows(own, home_, rows_.others().all());
  }

  void factor(detail::own_rows<T> own) {
    detail::any_preconditioner<T> fresh;
    home_.agree([&] {
      std::erase_if(own.coupled, [&](const auto& e) {
        return !own.block.cols.contains(e.col) && !rows_.others().contains(e.col);
      });
      r_.resize(rows_.size());
      z_.resize(rows_.size());
      try {
        fresh = make_(detail::merged(own, rows_, rows_), home_.threads());
      } catch (const numeric_error& cause) {
        detail::fail<numeric_error>(cause.what(), ", counting in a subdomain whose row ",
                                    rows_.others().place_of(home_.first()), " is global row ", home_.first());
      }
    });
    inner_ = std::move(fresh);
  }

  partition home_;
  detail::local_factory<T> make_;
  detail::extended_range rows_;
  detail::any_preconditioner<T> inner_;
  // It is applied collectively, so one call at a time uses these.
  mutable std::optional<detail::halo<T, Comm>> ghosts_;
  mutable buffer<T> r_;
  mutable buffer<T> z_;
};

/// Schwarz over the preconditioner that `make` builds from each rank's rows and their overlap.
template <distributed_sparse A, preconditioner_factory<value_t<A>> Factory>
schwarz_preconditioner<value_t<A>, typename A::comm_type> schwarz(const A& a, Factory make,
                                                                  const schwarz_options& options = {}) {
  return {a, detail::erase_factory<value_t<A>>(std::move(make)), options};
}

}  // namespace lacuna::inline LACUNA_ABI
