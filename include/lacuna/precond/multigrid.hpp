// The levels of multigrid, and the cycle through them.
#pragma once

#include <iomanip>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <lacuna/dataflow/workspaces.hpp>
#include <lacuna/precond/coarsening.hpp>
#include <lacuna/sparse/format_choice.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// All but `levels`, `bytes` and `summary` is collective.
template <number T, space Space>
class multigrid {
  using level = multigrid_level<T, Space>;

 public:
  explicit multigrid(multigrid_recipe<T, Space> recipe) : recipe_(std::move(recipe)) {}

  /// The first call finds the aggregates, and later ones keep them. An error leaves no levels.
  void build(const Space& home, own_rows<T> a) {
    levels_.clear();
    if (recipe_.groups.empty()) settle_options(home, a.local);
    auto fresh = coarsener<T, Space>(home, std::move(a), recipe_).run();
    scratch_ = {};
    home.agree([&] { scratch_.lend([](scratch&) {}, fresh); });
    levels_ = std::move(fresh);
  }

  /// One cycle. `load(b)` writes the right-hand side, and `take(x)` reads the result.
  void apply(function_ref<void(T*)> load, function_ref<void(const T*)> take) const {
    if (levels_.empty()) fail<numeric_error>("amg has no levels, since its last update failed");
    scratch_.lend(
        [&](scratch& s) {
          vectors& top = s.all[0];
          load(top.b.data());
          cycle_at(0, s, top.b, top.x);
          take(top.x.data());
        },
        levels_);
  }

  [[nodiscard]] std::size_t levels() const { return levels_.size(); }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t bytes = 0;
    for (const level& l : levels_)
      bytes += l.a.bytes + bytes_of(l.smooth.inverse_diagonal) + (l.up ? l.up->bytes + l.down->bytes : 0);
    for (const auto& groups : recipe_.groups) bytes += bytes_of(groups->of_node);
    return bytes;
  }

  [[nodiscard]] std::string summary() const {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    out << (recipe_.options.aggregation == aggregation::plain ? "plain" : "smoothed") << " aggregation, "
        << (recipe_.options.cycle == cycle::w ? 'W' : 'V')
        << "-cycle\nlevel        rows     entries  format here\n";
    std::size_t entries = 0;
    for (const level& l : levels_) {
      out << std::setw(5) << &l - levels_.data() << std::setw(12) << l.a.range_space().global_size()
          << std::setw(12) << l.entries << "  " << (l.is_exact ? "inverted" : l.a.format) << '\n';
      entries += l.entries;
    }
    if (entries != 0) {
      out << "operator complexity " << std::setprecision(3)
          << static_cast<double>(entries) / static_cast<double>(levels_[0].entries) << '\n';
    }
    return out.str();
  }

 private:
  struct vectors {
    buffer<T> b;
    buffer<T> x;
    buffer<T> spare;
    buffer<T> second_visit;
  };

  struct scratch {
    std::vector<vectors> all;

    explicit scratch(const std::vector<level>& levels) {
      for (const level& l : levels) {
        const std::size_t size = l.a.range_space().size();
        all.push_back({buffer<T>(size), buffer<T>(size), buffer<T>(size), buffer<T>(all.empty() ? 0 : size)});
      }
    }
  };

  void settle_options(const Space& home, const sparsity& a) {
    amg_options& o = recipe_.options;
    if (o.aggregation == aggregation::automatic)
      o.aggregation = o.near_null_space.empty() ? aggregation::plain : aggregation::smoothed;
    const bool is_plain = o.aggregation == aggregation::plain;
    if (o.cycle == cycle::automatic) o.cycle = is_plain ? cycle::w : cycle::v;
    if (o.sweeps == 0) o.sweeps = recipe_.make_smoother ? 1 : 2;
    const std::array mine{static_cast<std::size_t>(o.aggregation),
                          static_cast<std::size_t>(o.cycle),
                          o.block_size,
                          o.near_null_space.size(),
                          o.aggregate_size,
                          o.sweeps,
                          o.coarsest_rows,
                          o.gather_below};
    auto most = mine;
    home.max(std::span<std::size_t>(most));
    if (o.block_size == 0) o.block_size = common_block_size(home, a);
    if (o.aggregate_size == 0) o.aggregate_size = is_plain ? 8 : 16;
    home.agree([&] {
      if (most != mine) fail<argument_error>("the ranks disagree on the options of amg");
      if (o.aggregate_size < 2 || o.coarsest_rows > max_block_size)
        fail<argument_error>("amg needs an aggregate_size of at least 2, and coarsest_rows of at most ",
                             max_block_size);
      if (home.size() % o.block_size != 0) {
        fail<argument_error>("amg got ", home.size(), " rows in one process, which are not whole blocks of ",
                             o.block_size, "; partition::even takes a block size");
      }
      for (const auto& mode : o.near_null_space) {
        if (mode.size() != home.size())
          fail<argument_error>("a near-null-space vector has ", mode.size(), " elements for ", home.size(),
                               " rows");
      }
    });
  }

  // The blocks that the processes find, if they fit the rows of all.
  static std::size_t common_block_size(const Space& home, const sparsity& a) {
    std::size_t size = 1;
    home.agree([&] { size = likely_block_size(a, 1); });
    home.max(std::span(&size, 1));
    std::size_t left_over = home.size() % size;
    home.max(std::span(&left_over, 1));
    return left_over == 0 ? size : 1;
  }

  // x = about A^-1 b.
  void cycle_at(std::size_t k, scratch& s, const buffer<T>& b, buffer<T>& x) const {
    const level& l = levels_[k];
    const std::span<const double> weights = l.smooth.weights;
    l.smooth.apply(weights[0], b, x, l.a.range_space().threads());
    if (l.is_exact) return;
    for (const double weight : weights.subspan(1)) l.smooth.improve(l.a, weight, b, x, s.all[k].spare);
    if (l.visits != 0) correct(k, s, b, x);
    for (const double weight : weights) l.smooth.improve(l.a, weight, b, x, s.all[k].spare);
  }

  void correct(std::size_t k, scratch& s, const buffer<T>& b, buffer<T>& x) const {
    const level& l = levels_[k];
    const auto& next = levels_[k + 1].a;
    T* const r = s.all[k].spare.data();
    vectors& coarse = s.all[k + 1];
    l.a.apply({T(-1), x.data(), T(1), b.data(), r});
    l.down ? l.down->apply({r, coarse.b.data()}) : sum_to_groups(*l.groups, r, coarse.b.data());
    cycle_at(k + 1, s, coarse.b, coarse.x);
    if (l.visits == 2) {
      next.apply({T(-1), coarse.x.data(), T(1), coarse.b.data(), coarse.b.data()});
      cycle_at(k + 1, s, coarse.b, coarse.second_visit);
      for_each_element<T>(coarse.x.size(), next.range_space().threads(),
                          [sum = vector_ref{coarse.x.data()},
                           more = vector_ref{coarse.second_visit.data()}](auto i) { sum[i] += more[i]; });
    }
    if (l.up) return l.up->apply({convert<T>(l.correction), coarse.x.data(), T(1), x.data(), x.data()});
    add_from_groups(*l.groups, convert<real_t<T>>(l.correction), coarse.x.data(), x.data());
  }

  multigrid_recipe<T, Space> recipe_;
  std::vector<level> levels_;
  workspaces<scratch> scratch_;
};

/// Collective: a power of two near the size of a matrix's diagonal, by which to bring it into any range.
template <assembled_operator A>
real_t<value_t<A>> typical_size(const A& a) {
  using real = real_t<value_t<A>>;
  real size(0);
  for_each_sample(a.local().rows(),
                  [&](std::size_t i) { size = larger(size, magnitude(a.local().at(i, i))); });
  a.range_space().max(std::span(&size, 1));
  return is_finite(size) && size != real(0) && is_finite(real(1) / size) ? power_of_two_near(size) : real(1);
}

}  // namespace lacuna::inline LACUNA_ABI::detail
