// lacuna spy, and the plot of lacuna solve

#include <lacuna/io/spy.hpp>

#include "../convergence_plot.hpp"
#include "files.hpp"

namespace cli {
namespace {

/// Where the rows or columns of each rank but the first start: under --ranks, or else in this run.
std::vector<std::size_t> cuts_of(const job& work, input& matrix, std::size_t size) {
  const lc::partition own = matrix.split(size);
  const std::size_t ranks = work.ranks != 0 ? work.ranks : work.world.size();
  const std::size_t block = split_block(size, ranks);
  std::vector<std::size_t> cuts;
  for (std::size_t r = 1; r < ranks; ++r)
    cuts.push_back(work.ranks != 0 ? lc::even_part(size / block, ranks, r).first * block
                                   : own.owned_by(r).first);
  return cuts;
}

/// A curve for each attempt, with its stretch of the history, which holds the starting point of the first
/// alone.
std::vector<curve> attempts_of(const std::string& title, const lc::result& outcome, double b_norm) {
  std::vector<curve> attempts;
  std::size_t done = 0;
  for (const lc::attempt& each : outcome.attempts) {
    const std::size_t first = attempts.empty() ? 0 : done + 1;
    done += each.iterations;
    curve attempt{title, lc::detail::line_about(each), {}, first, each.relative_residual};
    for (std::size_t k = first; k <= done && k < outcome.history.size(); ++k)
      attempt.relative_residuals.push_back(outcome.history[k] == 0 ? 0 : outcome.history[k] / b_norm);
    attempts.push_back(std::move(attempt));
  }
  return attempts;
}

}  // namespace

report spy(const job& work) {
  input matrix(work);
  const lc::spy_options options{matrix.name(), cuts_of(work, matrix, matrix.rows()),
                                cuts_of(work, matrix, matrix.cols())};
  lc::spy_plot plot = matrix.take_pattern();
  work.world.sum(plot.counts());
  work.on_root([&] { plot.write(*work.output, options); });

  report out;
  matrix.describe(plot.entries(), out);
  out.say("wrote", *work.output);
  out.record({{"output", *work.output}, {"row_cuts", options.row_cuts}, {"ranks", work.world.size()}});
  return out;
}

void draw_convergence(const job& work, const lc::result& outcome, double b_norm) {
  work.on_root([&] {
    const verdict end{text("the returned x: ", to_string(outcome.status), ", relative residual ",
                           outcome.relative_residual),
                      outcome.relative_residual};
    convergence_plot(attempts_of(work.matrix, outcome, b_norm), work.solver.rtol, end).write(*work.plot);
  });
}

}  // namespace cli
