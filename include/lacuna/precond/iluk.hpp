// The incomplete LU factorisation with levels of fill: ILU(0) on a wider pattern.
#pragma once

#include <lacuna/precond/fill_levels.hpp>
#include <lacuna/precond/ilu0.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

/// A process's diagonal block with stored zeros where ILU(k) keeps fill. A preconditioner that has analysed
/// this pattern reads later matrices into it.
template <sparse_matrix A>
struct block_with_fill {
  using value_type = value_t<A>;

  const A* a;
  const factor_options* options;

  [[nodiscard]] serial_space domain_space() const { return a->domain_space(); }
  [[nodiscard]] serial_space range_space() const { return a->range_space(); }
  void apply(const product<value_type>& p, chunk_hook done) const { a->apply(p, done); }

  [[nodiscard]] compressed_rows<value_type> to_rows() const {
    const std::size_t threads =
        options->threads == 0 ? range_space().threads() : thread_count(options->threads);
    const compressed_rows<value_type> given = a->to_rows();
    return spread_over(pattern_with_fill(given, options->block_size, options->fill_level), given, threads);
  }
};

template <assembled_operator A>
struct operator_with_fill {
  using value_type = value_t<A>;

  const A* a;
  block_with_fill<std::remove_cvref_t<decltype(std::declval<const A&>().local())>> block;

  [[nodiscard]] decltype(auto) domain_space() const { return a->domain_space(); }
  [[nodiscard]] decltype(auto) range_space() const { return a->range_space(); }
  void apply(const product<value_type>& p, chunk_hook done) const { a->apply(p, done); }
  [[nodiscard]] const auto& local() const { return block; }
};

struct iluk_method : ilu0_method {
  static constexpr std::string_view name = "iluk";

  using ilu0_method::ilu0_method;

  /// Errors name this method.
  template <number F, precision Precision>
  void factor_into(const sparsity& a, const F* values, factor_pair<Precision>& factors,
                   bool by_blocks) const {
    try {
      ilu0_method::factor_into(a, values, factors, by_blocks);
    } catch (const numeric_error& e) {
      const std::string_view message = e.what();
      if (!message.starts_with(ilu0_method::name)) throw;
      fail<numeric_error>(name, message.substr(ilu0_method::name.size()));
    }
  }
};

}  // namespace detail

/// The ILU(k) preconditioner of A for k = `fill_level`, with precisions as in `ilu0`. With a `block_size`,
/// the levels are those of whole blocks. `update` keeps the pattern of the fill.
template <class Storage = same_precision, class Factoring = same_precision, assembled_operator A>
factored_for<detail::iluk_method, Storage, Factoring, A> iluk(const A& a,
                                                              const factor_options& options = {}) {
  return factored_for<detail::iluk_method, Storage, Factoring, A>(
      detail::operator_with_fill<A>{&a, {&a.local(), &options}}, options);
}

}  // namespace lacuna::inline LACUNA_ABI
