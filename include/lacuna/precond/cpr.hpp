// The constrained pressure residual preconditioner (Wallis, 1983), with quasi-IMPES weights.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <lacuna/precond/amg.hpp>
#include <lacuna/precond/ilu0.hpp>

namespace lacuna::inline LACUNA_ABI {

struct cpr_options {
  /// The unknowns of a cell, and the place of the pressure among them.
  std::size_t block_size = 0;
  std::size_t pressure = 0;
  /// The rows at the end of this process's that belong to no cell, such as those of wells. Each is a
  /// pressure.
  std::size_t scalar_rows = 0;
  amg_options amg = {.block_size = 1, .sweeps = 1};
};

namespace detail {

/// Which of a process's rows make up each of its pressure equations.
struct cell_layout {
  std::size_t block;
  std::size_t pressure;
  std::size_t cells;
  std::size_t scalars;

  [[nodiscard]] std::size_t size() const { return cells + scalars; }
  [[nodiscard]] index_range rows_of(std::size_t p) const {
    return p < cells ? index_range{p * block, (p + 1) * block}
                     : index_range{unknown_of(p), unknown_of(p) + 1};
  }
  [[nodiscard]] std::size_t unknown_of(std::size_t p) const {
    return p < cells ? p * block + pressure : cells * block + p - cells;
  }
  [[nodiscard]] std::size_t equation_of(std::size_t row) const {
    return row < cells * block ? row / block : cells + row - cells * block;
  }
  [[nodiscard]] bool is_pressure(std::size_t row) const { return unknown_of(equation_of(row)) == row; }
};

/// For each cell, the mix of its equations that leaves only the pressure in its diagonal block: that row of
/// the block's inverse, scaled to a largest element of 1. A singular block keeps its pressure equation.
template <number T>
buffer<T> decoupling_weights(const compressed_rows<T>& a, const cell_layout& cells, std::size_t threads) {
  buffer<T> weights(a.rows, T(1));
  for_each_share(cells.cells, parts_for(a.entries(), threads), [&](std::size_t, index_range share) {
    std::vector<T> block(cells.block * cells.block);
    const std::span<T> line(block.data() + cells.pressure * cells.block, cells.block);
    for (std::size_t c = share.first; c < share.last; ++c) {
      const index_range rows = cells.rows_of(c);
      std::ranges::fill(block, T(0));
      for (std::size_t i = rows.first; i < rows.last; ++i) {
        for (std::size_t k = a.lower_bound(i, rows.first); k < a.offsets[i + 1] && a.columns[k] < rows.last;
             ++k)
          block[(i - rows.first) * cells.block + a.columns[k] - rows.first] = a.values[k];
      }
      if (invert_block(block.data(), cells.block) != cells.block) {
        std::ranges::fill(line, T(0));
        line[cells.pressure] = T(1);
      }
      const auto largest = magnitude(*std::ranges::max_element(line, {}, magnitude<T>));
      std::ranges::transform(line, weights.data() + rows.first, [&](const T& w) { return w / largest; });
    }
  });
  return weights;
}

}  // namespace detail

/// A multigrid cycle on the pressure, and then block ILU(0) on what is left of the residual. Make one with
/// `cpr(A, options)`. It is not symmetric.
template <number T, precision Precision = T, space Space = serial_space>
  requires std::same_as<compute_t<Precision>, T>
class cpr_preconditioner {
  using algebra = detail::row_algebra<Space>;

 public:
  template <assembled_operator A>
  cpr_preconditioner(const A& a, const cpr_options& options)
      : home_(a.range_space()),
        cells_(checked_layout(a, options)),
        pressures_(algebra::resized(home_, cells_.size())),
        store_(algebra::template maker<automatic, Precision>(a)),
        levels_({store_, {}, options.amg}),
        ilu_(a, {.block_size = options.block_size}) {
    restrict_to_pressure(a);
  }

  /// Takes new values on the same pattern, and keeps the aggregates and the analysis of the factors.
  template <assembled_operator A>
  void update(const A& a) {
    ilu_.update(a);
    restrict_to_pressure(a);
  }

  /// Collective. r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    const detail::applied_to<T> local(home_, r, z);
    const auto load = [&](T* b) {
      for_each_pressure([&](std::size_t p) {
        T sum(0);
        const index_range rows = cells_.rows_of(p);
        for (std::size_t i = rows.first; i < rows.last; ++i) sum += detail::times(weights_[i], local.r[i]);
        b[p] = sum;
      });
    };
    levels_.apply(load, [&](const T* x) {
      pressure_columns_->apply({T(-1), x, T(1), local.r.data(), local.z.data()});
      ilu_.apply(local.z, local.z);
      for_each_pressure([&](std::size_t p) { local.z[cells_.unknown_of(p)] += x[p]; });
    });
  }

  /// A table of the pressure's levels.
  [[nodiscard]] std::string summary() const { return levels_.summary(); }
  [[nodiscard]] const Space& space() const { return home_; }

 private:
  template <assembled_operator A>
  static detail::cell_layout checked_layout(const A& a, const cpr_options& o) {
    detail::require_square(a, "cpr");
    const std::size_t rows = a.range_space().size();
    a.range_space().agree([&] {
      if (o.pressure >= o.block_size) {
        detail::fail<argument_error>("cpr needs a block_size, and the pressure's place below it; they are ",
                                     o.block_size, " and ", o.pressure);
      }
      if (o.scalar_rows > rows || (rows - o.scalar_rows) % o.block_size != 0) {
        detail::fail<argument_error>("cpr got ", rows, " rows in one process, which are not whole blocks of ",
                                     o.block_size, " and ", o.scalar_rows, " scalar_rows");
      }
    });
    return {o.block_size, o.pressure, (rows - o.scalar_rows) / o.block_size, o.scalar_rows};
  }

  template <class Step>
  void for_each_pressure(const Step& step) const {
    detail::for_each_share(cells_.size(), detail::parts_for(home_.size(), home_.threads()),
                           [&](std::size_t, index_range share) {
                             for (std::size_t p = share.first; p < share.last; ++p) step(p);
                           });
  }

  // With E the pressure's columns of the identity and W the weights, stores A E and coarsens W^T A E.
  template <assembled_operator A>
  void restrict_to_pressure(const A& a) {
    const auto all = detail::own_rows_of<T>(a);
    const std::vector<std::size_t> far = algebra::look_up(home_, all, [&](std::size_t j) {
      return cells_.is_pressure(j) ? pressures_.first() + cells_.equation_of(j) : SIZE_MAX;
    });
    detail::own_rows<T> columns{{all.block.rows, detail::owned_in(pressures_)}};
    detail::own_rows<T> equations{{columns.block.cols, columns.block.cols}};
    home_.agree([&] {
      weights_ = detail::decoupling_weights(all.local, cells_, home_.threads());
      buffer<local_index> place(home_.size(), detail::aggregates::none);
      for_each_pressure([&](std::size_t p) { place[cells_.unknown_of(p)] = detail::to_local(p); });
      columns.local = detail::select_entries(
          all.local, home_.threads(),
          [&](std::size_t, std::size_t j, const T&) { return place[j] != detail::aggregates::none; });
      columns.local.cols = cells_.size();
      for (local_index& j : columns.local.columns) j = place[j];
      equations.local = mixed_rows(columns.local);
      for (std::size_t k = 0; k < far.size(); ++k) {
        if (far[k] == SIZE_MAX) continue;
        const auto& e = all.coupled[k];
        const std::size_t i = e.row - home_.first();
        columns.coupled.push_back({e.row, far[k], e.value});
        equations.coupled.push_back(
            {pressures_.first() + cells_.equation_of(i), far[k], detail::times(weights_[i], e.value)});
      }
      equations.merge_coupled();
    });
    pressure_columns_ = store_(home_, pressures_, std::move(columns));
    levels_.build(pressures_, std::move(equations));
  }

  [[nodiscard]] compressed_rows<T> mixed_rows(compressed_rows<T> a) const {
    for (std::size_t i = 0; i < a.rows; ++i) {
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k)
        a.values[k] = detail::times(weights_[i], a.values[k]);
    }
    a.rows = cells_.size();
    for (std::size_t p = 0; p < a.rows; ++p) a.offsets[p + 1] = a.offsets[cells_.rows_of(p).last];
    a.offsets.resize(a.rows + 1);
    detail::sort_rows(a, {}, home_.threads());
    return a;
  }

  Space home_;
  detail::cell_layout cells_;
  Space pressures_;
  detail::operator_maker<T, Space> store_;
  detail::multigrid<T, Space> levels_;
  factored_preconditioner<ilu0_method, T, Precision, T, Space> ilu_;
  buffer<T> weights_;
  std::optional<detail::stored_operator<T, Space>> pressure_columns_;
};

/// The CPR preconditioner of a block system, stored in `Storage`.
template <class Storage = same_precision, assembled_operator A>
cpr_preconditioner<value_t<A>, detail::precision_for<Storage, value_t<A>>, space_t<A>> cpr(
    const A& a, const cpr_options& options) {
  return {a, options};
}

}  // namespace lacuna::inline LACUNA_ABI
