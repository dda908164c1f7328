// One call of a solver: its set-up, and the products that its right-hand sides share.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include <lacuna/krylov/cycles.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

class stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Advances all loops to their ends. The products that they wait for share one pass over the matrix.
template <number T, space Space>
void run_in_step(const operator_ref<T, Space>& a, std::span<std::optional<cycles<T, Space>>> loops) {
  std::vector<product<T>> products(loops.size(), {nullptr, nullptr});
  std::vector<std::size_t> owners(loops.size());
  const auto finish_chunk = [&](std::size_t k, std::size_t part, index_range chunk) {
    loops[owners[k]]->system().finish_chunk(part, chunk);
  };
  for (;;) {
    std::size_t count = 0;
    for (std::size_t k = 0; k < loops.size(); ++k) {
      if (!loops[k]->advance()) continue;
      owners[count] = k;
      products[count++] = loops[k]->system().wanted();
    }
    if (count == 0) return;
    if (count == 1) {
      a.apply(products[0], [&s = loops[owners[0]]->system()](std::size_t part, index_range chunk) {
        s.finish_chunk(part, chunk);
      });
    } else {
      a.apply_each({products.data(), count}, finish_chunk);
    }
  }
}

template <space Space>
void apply_reduction(Space& home, const any_reduction& policy) {
  if constexpr (requires { home.with_reduction(policy); }) {
    if (policy.is_chosen) home = home.with_reduction(policy);
  } else if (policy.is_chosen) {
    fail<argument_error>("this operator's space takes no reduction policy");
  }
}

/// Collective: solves for checked operands, and sets a result for each.
template <number T, space Space>
void run_job(const solve_job<T, Space>& job, std::span<const solve_operands<T>> operands,
             std::span<result> results) {
  const stopwatch clock;
  const solve_options& options = job.options;
  const method_traits& traits = job.method.traits;
  workspace own_memory;
  std::optional<workspace::lease> memory;
  std::optional<null_projector<T, Space>> null;
  std::vector<std::optional<cycles<T, Space>>> loops;
  job.a.range.agree([&] { require_valid(options); });
  const bool is_heard = require_same_everywhere(job.a.range, options, operands.size());
  apply_reduction(job.a.domain, options.reduction);
  apply_reduction(job.a.range, options.reduction);
  job.a.range.agree([&] {
    if (traits.needs.adjoint && job.m.lacks_adjoint())
      fail<argument_error>(traits.name, " needs the transpose of its preconditioner, and this one has none");
    job.a.prepare(memory.emplace(options.workspace != nullptr ? *options.workspace : own_memory));
    if (options.null_space.dimension() != 0) null.emplace(options.null_space, job.a.domain, *memory);
    loops = decltype(loops)(operands.size());
    for (std::size_t k = 0; k < loops.size(); ++k)
      loops[k].emplace(job, operands[k], k, is_heard, null ? &*null : nullptr, *memory);
  });
  if (null) null->orthonormalise();
  for (auto& loop : loops) loop->start();
  run_in_step<T, Space>(job.a, loops);
  job.a.range.agree([&] { job.a.failure.rethrow(); });
  for (std::size_t k = 0; k < loops.size(); ++k) {
    results[k] = std::move(*loops[k]).outcome();
    results[k].method = traits.name;
    results[k].solve_seconds = clock.seconds();
  }
}

template <number T, space Space>
result run_job(const solve_job<T, Space>& job, solve_operands<T> operands) {
  result outcome;
  run_job(job, std::span<const solve_operands<T>>(&operands, 1), std::span(&outcome, 1));
  return outcome;
}

}  // namespace lacuna::inline LACUNA_ABI::detail
