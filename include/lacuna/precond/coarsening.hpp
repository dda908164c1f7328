// The set-up of multigrid: from a matrix to its levels.
#pragma once

#include <bit>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <lacuna/precond/amg_options.hpp>
#include <lacuna/precond/plain_transfer.hpp>
#include <lacuna/precond/prolongation.hpp>
#include <lacuna/precond/smoothing.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

template <number T, space Space>
struct multigrid_level {
  stored_operator<T, Space> a;
  std::size_t entries = 0;  // over all processes
  smoother<T> smooth = {};
  bool is_exact = false;

  // The way to the next level: P and its adjoint, or else sums over the groups of rows.
  std::shared_ptr<const aggregates> groups = {};
  std::optional<stored_operator<T, Space>> up = {};
  std::optional<stored_operator<T, Space>> down = {};
  std::size_t visits = 0;
  double correction = 1;
};

/// What a multigrid is made by, and what it keeps from one set of values to the next.
template <number T, space Space>
struct multigrid_recipe {
  operator_maker<T, Space> store;
  local_factory<T> make_smoother;  // empty for Jacobi
  amg_options options;
  std::vector<std::shared_ptr<const aggregates>> groups = {};  // of each level's nodes, once they are known
};

/// Collective throughout.
template <number T, space Space>
class coarsener {
  using algebra = row_algebra<Space>;
  using level = multigrid_level<T, Space>;

 public:
  /// The recipe's options have no automatic choices left.
  coarsener(Space home, own_rows<T> a, multigrid_recipe<T, Space>& recipe)
      : home_(std::move(home)),
        a_(std::move(a)),
        recipe_(recipe),
        options_(recipe.options),
        block_(options_.block_size),
        dominant_(is_diagonally_dominant(a_, home_)) {
    home_.agree([&] { modes_ = options_.near_null_space; });
  }

  std::vector<level> run() && {
    while (add_level()) {
    }
    set_cycle();
    return std::move(levels_);
  }

 private:
  [[nodiscard]] bool is_smoothed() const { return options_.aggregation == aggregation::smoothed; }
  [[nodiscard]] bool is_plain() const { return !is_smoothed() && options_.near_null_space.empty(); }

  [[nodiscard]] std::size_t total(std::size_t share) const {
    home_.sum(std::span(&share, 1));
    return share;
  }

  // Returns whether another follows.
  bool add_level() {
    std::size_t largest = home_.size();
    home_.max(std::span(&largest, 1));
    const bool is_last = largest == home_.global_size() && largest <= options_.coarsest_rows;
    const std::size_t entries = total(a_.local.entries() + a_.coupled.size());
    smoother<T> smooth;
    std::shared_ptr<const aggregates> groups;
    home_.agree([&] {
      smooth =
          is_last ? smoother<T>{.other = any_preconditioner<T>(dense_inverse<T>(a_.local))} : make_smoother();
      if (!is_last) groups = next_groups();
    });
    const std::size_t coarse_block = modes_.empty() ? block_ : modes_.size();
    const Space natural = algebra::resized(home_, is_last ? 0 : groups->size() * coarse_block);
    const bool coarsens = natural.global_size() != 0 && 5 * natural.global_size() <= 4 * home_.global_size();
    const Space coarse = algebra::gathered(natural, std::max(options_.gather_below, options_.coarsest_rows));
    const bool by_sums = coarsens && is_plain() && total(owned_in(coarse) == owned_in(natural) ? 0 : 1) == 0;

    own_rows<T> next;
    if (by_sums) {
      if (block_ != 1) home_.agree([&] { groups = std::make_shared<aggregates>(by_rows(*groups, block_)); });
      next = plain_galerkin(a_, home_, *groups, coarse);
    }
    own_rows<T> stored;
    home_.agree([&] {
      stored = coarsens && !by_sums ? a_ : std::move(a_);
      levels_.reserve(levels_.size() + 1);
    });
    level& l = levels_.emplace_back(
        level{recipe_.store(home_, home_, std::move(stored)), entries, std::move(smooth), is_last});
    if (!is_last) l.smooth.weights = weights_for(l);
    if (!coarsens) return false;
    if (by_sums) l.groups = groups;
    a_ = by_sums ? std::move(next) : galerkin(l, *groups, natural, coarse);
    home_ = coarse;
    block_ = coarse_block;
    dominant_ = dominant_ && is_plain();
    return true;
  }

  std::shared_ptr<const aggregates> next_groups() {
    if (recipe_.groups.size() == levels_.size()) {
      const auto passes = static_cast<std::size_t>(std::bit_width(options_.aggregate_size - 1));
      recipe_.groups.push_back(
          std::make_shared<aggregates>(aggregate(a_.local, block_, passes, home_.threads())));
    }
    return recipe_.groups[levels_.size()];
  }

  [[nodiscard]] smoother<T> make_smoother() const {
    if (!recipe_.make_smoother) return jacobi_smoother(a_.local, home_.threads());
    try {
      return {.other = recipe_.make_smoother(a_.local, home_.threads())};
    } catch (const numeric_error& cause) {
      fail<numeric_error>(cause.what(), ", counting from global row ", home_.first(), " of amg's level ",
                          levels_.size());
    }
  }

  // On a diagonally dominant matrix, the radius for Jacobi is at most 2. Any other M is damped until it
  // converges.
  [[nodiscard]] std::vector<double> weights_for(const level& l) const {
    if (recipe_.make_smoother)
      return std::vector(options_.sweeps, std::min(1.0, 1.6 / spectral_radius(l.a, l.smooth)));
    return chebyshev_weights(options_.sweeps, dominant_ ? 2 : 1.2 * spectral_radius(l.a, l.smooth));
  }

  // P^H A P, with P and its adjoint as matrices.
  own_rows<T> galerkin(level& l, const aggregates& groups, const Space& natural, const Space& coarse) {
    own_rows<T> p{{owned_in(home_), owned_in(natural)}};
    smoother<T> jacobi;
    home_.agree([&] {
      if (is_plain()) {
        const aggregates rows = by_rows(groups, block_);
        p.local = groups_as_matrix<T>(rows);
      } else {
        if (modes_.empty()) modes_ = constant_modes(home_.size(), block_);
        p.local = tentative_prolongation<T>(groups, block_, modes_);
      }
      if constexpr (across_ranks<Space>)
        p = with_own_columns(std::move(p), owned_in(coarse), home_.threads());
      if (is_smoothed()) jacobi = jacobi_smoother(a_.local, home_.threads());
    });
    if constexpr (across_ranks<Space>) move_modes(natural, coarse);
    if (is_smoothed()) {
      const double weight = 4 / (3 * spectral_radius(l.a, jacobi));
      own_rows<T> step;
      home_.agree([&] { step = jacobi_step(a_, weight, home_.threads()); });
      p = algebra::product(step, home_, std::move(p));
    }
    own_rows<T> adjoint = algebra::transpose(p, coarse, true);
    own_rows<T> next;
    home_.agree([&] { next = p; });
    next = algebra::product(adjoint, home_, algebra::product(a_, home_, std::move(next)));
    l.up = recipe_.store(home_, coarse, std::move(p));
    l.down = recipe_.store(coarse, home_, std::move(adjoint));
    return next;
  }

  // The modes go with their rows, as the columns of a matrix that an identity multiplies.
  void move_modes(const Space& from, const Space& to) {
    if (modes_.empty() || total(owned_in(from) == owned_in(to) ? 0 : 1) == 0) return;
    const std::size_t count = modes_.size();
    own_rows<double> table;
    own_rows<double> mover;
    home_.agree([&] {
      table = split_rows<double>(
          {owned_in(from), {0, count}}, 1,
          [&](std::size_t i) {
            return index_range{i * count, (i + 1) * count};
          },
          [&](std::size_t k) { return k % count; },
          [&](std::size_t k) { return modes_[k % count][k / count]; });
      mover = identity_rows<double>(owned_in(to), owned_in(from));
    });
    table = algebra::product(mover, from, std::move(table));
    home_.agree([&] {
      for (std::size_t m = 0; m < count; ++m) {
        modes_[m].resize(to.size());
        for (std::size_t i = 0; i < to.size(); ++i) modes_[m][i] = table.local.values[i * count + m];
      }
    });
  }

  // Constants on aggregates make a coarse matrix too stiff by about their diameter, so the correction is
  // scaled up (Braess, 1995). A second visit squares the error, and that keeps the cycle positive definite
  // as long as the eigenvalues of the first, of which `bound` keeps track, stay below 2.
  void set_cycle() {
    double bound = 1;
    for (std::size_t k = levels_.size() - 1; k-- != 0;) {
      level& l = levels_[k];
      const level& next = levels_[k + 1];
      const bool twice = options_.cycle == cycle::w && !next.is_exact && 5 * next.entries <= 2 * l.entries;
      l.visits = twice ? 2 : 1;
      if (twice) bound = 1;
      const double ratio = static_cast<double>(l.a.range_space().global_size()) /
                           static_cast<double>(next.a.range_space().global_size());
      if (!is_smoothed())
        l.correction = std::min(std::cbrt(ratio), 1.9 / (options_.cycle == cycle::w ? bound : 1));
      bound *= l.correction;
    }
  }

  Space home_;
  own_rows<T> a_;
  multigrid_recipe<T, Space>& recipe_;
  const amg_options& options_;
  std::size_t block_;
  bool dominant_;
  modes modes_;
  std::vector<level> levels_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
