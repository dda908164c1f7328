// One call of a solver: its set-up, and the products that its right-hand sides share.
#pragma once

#include <chrono>
#include <memory>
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
void run_in_step(const operator_ref<T, Space>& a, std::vector<cycles<T, Space>*> running) {
  std::vector<product<T>> products;
  products.reserve(running.size());
  for (;;) {
    products.clear();
    for (cycles<T, Space>* loop : running) {
      if (!loop->advance()) continue;
      running[products.size()] = loop;
      products.push_back(loop->system().wanted());
    }
    if (products.empty()) return;
    running.resize(products.size());
    if (products.size() == 1) {
      a.apply(products[0], [&s = running[0]->system()](std::size_t part, index_range chunk) {
        s.finish_chunk(part, chunk);
      });
    } else {
      a.apply_each(products, [&](std::size_t k, std::size_t part, index_range chunk) {
        running[k]->system().finish_chunk(part, chunk);
      });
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
  std::vector<std::unique_ptr<cycles<T, Space>>> loops;
  std::vector<cycles<T, Space>*> running;
  job.a.range.agree([&] { require_valid(options); });
  const bool is_heard = require_same_everywhere(job.a.range, options, operands.size());
  apply_reduction(job.a.domain, options.reduction);
  apply_reduction(job.a.range, options.reduction);
  job.a.range.agree([&] {
    if (traits.needs.adjoint && job.m.lacks_adjoint())
      fail<argument_error>(traits.name, " needs the transpose of its preconditioner, and this one has none");
    job.a.prepare(memory.emplace(options.workspace != nullptr ? *options.workspace : own_memory));
    if (options.null_space.dimension() != 0) null.emplace(options.null_space, job.a.domain, *memory);
    for (const solve_operands<T>& each : operands) {
      loops.push_back(std::make_unique<cycles<T, Space>>(job, each, loops.size(), is_heard,
                                                         null ? &*null : nullptr, *memory));
      running.push_back(loops.back().get());
    }
  });
  if (null) null->orthonormalise();
  for (cycles<T, Space>* loop : running) loop->start();
  run_in_step(job.a, std::move(running));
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
