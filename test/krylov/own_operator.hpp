// An operator and a preconditioner as a user would write them, so that the solvers are tested alone.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <lacuna/krylov/bicgstab.hpp>
#include <lacuna/krylov/cg.hpp>
#include <lacuna/krylov/gmres.hpp>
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
};

template <class T>
struct weights {
  std::vector<T> of_rows;

  void apply(std::span<const T> r, std::span<T> z) const {
    for (std::size_t i = 0; i < r.size(); ++i) z[i] = of_rows[i] * r[i];
  }
};

template <class A, class Vector, class M>
lacuna::result run(std::string_view method, const A& a, const Vector& b, Vector& x, const M& m,
                   const lacuna::solve_options& options) {
  if (method == "cg") return lacuna::cg(a, b, x, m, options);
  if (method == "gmres") return lacuna::gmres(a, b, x, m, options);
  return lacuna::bicgstab(a, b, x, m, options);
}

}  // namespace own
