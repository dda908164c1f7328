// An operator and a preconditioner as a user would write them, so that the solvers are tested alone.
#pragma once

#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <lacuna/automatic/named_method.hpp>
#include <lacuna/sparse/triplets.hpp>

namespace own {

template <class T>
struct triplet_operator {
  using value_type = T;
  lacuna::triplets<T> entries;

  [[nodiscard]] lacuna::serial_space domain_space() const { return {entries.cols(), 1}; }
  [[nodiscard]] lacuna::serial_space range_space() const { return {entries.rows(), 1}; }

  void apply(const lacuna::product<T>& p, lacuna::chunk_hook done) const {
    p.clear({0, entries.rows()});
    for (const auto& t : entries) p.add(t.row, t.value * p.x()[t.col]);
    if (done) done(0, {0, entries.rows()});
  }

  void apply_transposed(const lacuna::product<T>& p, bool conjugated) const {
    p.clear({0, entries.cols()});
    for (const auto& t : entries)
      p.add(t.col, lacuna::detail::conjugate_if(conjugated, t.value) * p.x()[t.row]);
  }
};

template <class T>
struct weights {
  std::vector<T> of_rows;

  void apply(std::span<const T> r, std::span<T> z) const { apply_transposed(r, z, false); }
  void apply_transposed(std::span<const T> r, std::span<T> z, bool conjugated) const {
    for (std::size_t i = 0; i < r.size(); ++i)
      z[i] = lacuna::detail::conjugate_if(conjugated, of_rows[i]) * r[i];
  }
};

/// One b and x, or lists of them.
template <class A, class B, class X, class M>
auto run(std::string_view method, const A& a, const B& b, X& x, const M& m,
         const lacuna::solve_options& options) {
  if (method == "cg") return lacuna::cg(a, b, x, m, options);
  if (method == "delayed_cg") return lacuna::delayed_cg(a, b, x, m, options);
  if (method == "pipelined_cg") return lacuna::pipelined_cg(a, b, x, m, options);
  if (method == "minres") return lacuna::minres(a, b, x, m, options);
  if (method == "chebyshev") return lacuna::chebyshev(a, b, x, m, options);
  if (method == "gmres") return lacuna::gmres(a, b, x, m, options);
  if (method == "fgmres") return lacuna::fgmres(a, b, x, m, options);
  if (method == "bicg") return lacuna::bicg(a, b, x, m, options);
  if (method == "bicgstab") return lacuna::bicgstab(a, b, x, m, options);
  if (method == "lsqr") return lacuna::lsqr(a, b, x, m, options);
  if (method == "refine") return lacuna::refine(a, b, x, m, options);
  if (method == "gmres_refine") return lacuna::gmres_refine(a, b, x, m, options);
  throw std::logic_error("the test names no method");
}

}  // namespace own
