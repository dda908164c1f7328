// The solve that chooses its own format, method and preconditioner.
#pragma once

#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <lacuna/automatic/ladder.hpp>
#include <lacuna/automatic/named_method.hpp>
#include <lacuna/krylov/attempts.hpp>

namespace lacuna::inline LACUNA_ABI {

/// Solves with one matrix many times, and keeps what it found out and built. It refers to the matrix, and
/// serves one solve at a time. All of it is collective.
///
///     solver S(A, {.rtol = 1e-10});
///     result r = S.solve(b, x);
///     A.update(entries);
///     S.update(A);
template <assembled_operator A>
class solver {
  using T = value_t<A>;
  using entries_type = std::remove_cvref_t<decltype(detail::exact_part(std::declval<A>()))>;
  using rung = detail::rung<entries_type>;
  static constexpr bool may_copy = std::same_as<A, entries_type> && requires(const A& a) {
    requires std::remove_cvref_t<decltype(a.local().storage())>::is_general;
  };

 public:
  /// The first solve does the set-up. `for_amg` is for multigrid, should it come to that.
  explicit solver(const A& a, solve_options options = {}, amg_options for_amg = {})
      : a_(&a), options_(std::move(options)), for_amg_(std::move(for_amg)) {
    a.range_space().agree([&] {
      detail::require_known(options_.method, method_names, "method");
      detail::require_known(options_.precond, precond_names, "preconditioner");
      detail::require_valid(options_);
      if (options_.method != "lsqr") detail::require_square(a, "solve");
    });
    detail::require_same_everywhere(a.range_space(), options_);
    std::size_t modes = for_amg_.near_null_space.size();
    a.range_space().max(std::span(&modes, 1));
    a.range_space().agree([&] {
      if (modes != for_amg_.near_null_space.size())
        detail::fail<argument_error>("the ranks disagree on the number of near-null-space vectors");
    });
  }
  explicit solver(const A&&, solve_options = {}, amg_options = {}) = delete;

  /// Takes a matrix with new values on the same pattern. The preconditioner keeps its analysis.
  void update(const A& a) {
    a_->range_space().require_same(a.range_space(), "the new matrix's range", "the solver");
    a_->domain_space().require_same(a.domain_space(), "the new matrix's domain", "the solver");
    a_ = &a;
    is_current_ = false;
  }
  void update(const A&&) = delete;

  /// Solves from the first guess in x, and begins with the choice that last converged.
  template <vector_of<T> B, output_vector_of<T> X>
  result solve(const B& b, X&& x) {
    const detail::method_traits wanted{.name = "solve", .rectangular = true};
    return run(detail::checked_operands(*a_, std::span(&b, 1), std::span(&x, 1), wanted)[0]);
  }

 private:
  [[nodiscard]] const entries_type& entries() const { return detail::exact_part(*a_); }
  [[nodiscard]] workspace& memory() { return options_.workspace != nullptr ? *options_.workspace : memory_; }

  result run(detail::solve_operands<T> operands) {
    detail::attempts<T> tried(a_->range_space(), operands.x, options_);
    report_.clear();
    if (!is_current_) refresh();
    const std::size_t first = at_;
    for (std::size_t step = 0; step < rungs_.size() && !tried.are_finished(); ++step) {
      const std::size_t k = (first + step) % rungs_.size();
      if (!suits_method(rungs_[k]) || !climb_to(k)) continue;
      try_methods(rungs_[k], operands, tried);
      if (tried.are_finished()) break;
      if (rungs_[k].is_nearly_exact) is_singular_ = detail::probe(entries(), memory()).has_null_vector(m_);
      if (!found_.constant_null_space || !has_constant_part(operands.b)) continue;
      is_singular_ = true;
      break;
    }
    result outcome = std::move(tried).finish();
    const std::array other_causes{status::converged, status::stopped, status::non_finite,
                                  status::least_squares};
    if (is_singular_ && std::ranges::count(other_causes, outcome.status) == 0)
      outcome.status = status::singular;
    if (!outcome.converged()) at_ = 0;
    outcome.report = found_.describe() + '\n' + report_;
    return outcome;
  }

  void refresh() {
    const detail::findings before = std::exchange(found_, detail::inspect(entries(), options_, memory()));
    rungs_ = detail::ladder<entries_type>(found_, options_, for_amg_).rungs();
    copy_.reset();
    is_current_ = true;
    is_singular_ = false;
    const auto held = std::exchange(built_, std::nullopt);
    if (before != found_)
      at_ = 0;
    else if (held == at_ && m_.can_update() && attempt_to("update", [&] { m_.update(entries()); }))
      built_ = held;
  }

  // The errors of a preconditioner that the options name are thrown. Others are noted.
  bool attempt_to(std::string_view verb, function_ref<void()> step) {
    try {
      step();
    } catch (const error& cause) {
      if (options_.precond != "automatic") throw;
      is_singular_ |= rungs_[at_].is_nearly_exact && dynamic_cast<const numeric_error*>(&cause) != nullptr;
      report_ += detail::text("could not ", verb, " ", rungs_[at_].name, ": ", cause.what(), "\n");
      return false;
    }
    return true;
  }

  bool climb_to(std::size_t k) {
    at_ = k;
    if (built_ != k) {
      built_.reset();
      m_ = {};
      if (!attempt_to("build", [&] { m_ = rungs_[k].make(entries()); })) return false;
      built_ = k;
      report_ += m_.summary;
    }
    if (rungs_[k].name != "amg") choose_format();
    return true;
  }

  // A copy costs about ten products, which only the many iterations of a weaker preconditioner repay.
  void choose_format() {
    if constexpr (may_copy) {
      constexpr std::size_t least_entries = 200'000;
      if (copy_ || options_.method != "automatic" || found_.entries < least_entries) return;
      attempt_to("copy the matrix for", [&] {
        const auto store = detail::row_algebra<space_t<A>>::template maker<automatic, T>(*a_);
        copy_ = store(a_->range_space(), a_->domain_space(), detail::own_rows_of<T>(*a_));
        report_ += "iterating on a copy in " + copy_->format + '\n';
      });
    }
  }

  [[nodiscard]] bool suits_method(const rung& r) const {
    return options_.method == "automatic" || r.is_hermitian || !traits_of(options_.method).hermitian;
  }
  static const detail::method_traits& traits_of(std::string_view method) {
    return detail::named_method<T, space_t<A>>(method).traits;
  }

  void try_methods(const rung& r, detail::solve_operands<T> operands, detail::attempts<T>& tried) {
    for (const std::string& method : r.methods) {
      if (tried.are_finished()) break;
      if (options_.precond == "automatic" && traits_of(method).needs.adjoint && m_.ref().lacks_adjoint()) {
        report_ += detail::text("could not try ", method, ": ", r.name, " has no transpose\n");
        continue;
      }
      const solve_options options = options_for(r, tried);
      result outcome;
      if constexpr (may_copy) {
        if (copy_) outcome = detail::run_named(method, approximated(*a_, *copy_), operands, m_, options);
      }
      if (!copy_) outcome = detail::run_named(method, *a_, operands, m_, options);
      outcome.precond = r.name;
      report_ += detail::line_about(outcome) + '\n';
      tried.add(std::move(outcome));
    }
  }

  [[gnu::noinline]] solve_options options_for(const rung& r, const detail::attempts<T>& tried) {
    solve_options options = tried.next();
    options.workspace = &memory();
    options.max_iterations = std::min<std::size_t>(options.max_iterations, r.most_iterations);
    if (options.patience == 0U && (options.method == "automatic" || options.precond == "automatic"))
      options.patience = r.patience;
    if (found_.constant_null_space && options.null_space.dimension() == 0)
      options.null_space = null_space::constants();
    if (options.method != "automatic") return options;
    // GMRES restarts as rarely as the budget allows for its basis, over all ranks.
    const double vectors = options.memory_budget / static_cast<double>((found_.rows + 1) * sizeof(T));
    options.restart = std::max<std::size_t>(
        options.restart, static_cast<std::size_t>(std::min(vectors, r.is_nearly_exact ? 100.0 : 500.0)));
    return options;
  }

  // Whether more of b than the tolerance lies along the constants.
  [[nodiscard]] bool has_constant_part(std::span<const T> b) const {
    const auto& home = a_->range_space();
    T sum = std::accumulate(b.begin(), b.end(), T(0));
    home.sum(std::span(&sum, 1));
    const auto length = detail::norm_from_square(
        home, b.data(), detail::real(detail::sum_products(home, b.data(), b.data())));
    return detail::convert<double>(detail::magnitude(sum)) / std::sqrt(static_cast<double>(found_.rows)) >
           std::max(options_.rtol * detail::convert<double>(length), options_.atol);
  }

  const A* a_;
  solve_options options_;
  amg_options for_amg_;
  workspace memory_;
  bool is_current_ = false;
  bool is_singular_ = false;
  detail::findings found_;
  std::vector<rung> rungs_;
  std::size_t at_ = 0;
  std::optional<std::size_t> built_;  // the rung that `m_` is of
  detail::chosen_preconditioner<entries_type> m_;
  std::optional<detail::stored_operator<T, space_t<A>>> copy_;
  std::string report_;
};

/// Solves A x = b from the first guess in x, on one process or many, with the method and preconditioner
/// that the options name or else with those that suit A. If a choice of its own fails it moves to the next.
/// `max_iterations` bounds all attempts together. Only the method "lsqr" takes a rectangular A.
template <assembled_operator A, vector_of<value_t<A>> B, output_vector_of<value_t<A>> X>
result solve(const A& a, const B& b, X&& x, const solve_options& options = {}) {
  return solver<A>(a, options).solve(b, x);
}

}  // namespace lacuna::inline LACUNA_ABI
