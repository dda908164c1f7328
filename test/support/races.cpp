// What .ci/check-races runs under ThreadSanitizer. With an argument, it runs a schedule that has a race.
#include <iostream>

#include <lacuna/gallery/gallery.hpp>
#include <lacuna/precond/ic0.hpp>
#include <lacuna/precond/ilu0.hpp>

namespace lc = lacuna;

namespace {

constexpr std::size_t threads = 4;
using matrix = lc::matrix<lc::csr>;

/// Gives each thread a share of the rows, whatever they depend on.
struct careless {
  struct plan {
    std::size_t rows;

    plan(const lc::sparsity& a, lc::triangle /*side*/, std::size_t /*threads*/) : rows(a.rows) {}
    void run(lc::row_solver solve) const {
      lc::detail::for_each_share(rows, threads, [&](std::size_t, lc::index_range share) { solve(share); });
    }
  };
};

template <class Format, class Sweep>
std::vector<double> swept(const matrix& A) {
  std::vector<double> x(A.rows(), 1.0);
  for (const lc::triangle side : {lc::lower, lc::upper})
    lc::triangular<Format, double, Sweep>(A, side, {.threads = threads}).solve(x, x);
  return x;
}

template <class Format>
bool schedules_agree(const matrix& A) {
  const std::vector<double> x = swept<Format, lc::sweep::serial>(A);
  return swept<Format, lc::sweep::levels>(A) == x && swept<Format, lc::sweep::point_to_point>(A) == x &&
         swept<Format, lc::sweep::dataflow>(A) == x;
}

template <class Factor>
bool threads_agree(const matrix& A, const Factor& factor) {
  std::vector<double> alone(A.rows(), 1.0);
  std::vector<double> together = alone;
  factor(lc::factor_options{.threads = 1}).apply(alone, alone);
  const auto M = factor(lc::factor_options{.threads = threads});
  M.apply(together, together);
  return M.lower_factor().schedule().is_parallel() && together == alone;
}

}  // namespace

int main(int argc, char** /*argv*/) try {
  if (argc > 1) return swept<lc::csr, careless>(matrix(lc::gallery::generate("poisson7:20"))).empty() ? 1 : 0;
  for (const char* name : {"diffusion7:56", "reservoir4:24", "reservoir4_thin:32"}) {
    const matrix A(lc::gallery::generate(name), {.threads = threads});
    const bool right =
        schedules_agree<lc::automatic>(A) && schedules_agree<lc::csr>(A) &&
        threads_agree(A, [&](const auto& options) { return lc::ilu0(A, options); }) &&
        (name[0] != 'd' || threads_agree(A, [&](const auto& options) { return lc::ic0(A, options); }));
    if (right) continue;
    std::cerr << name << ": threads gave other bits, or were not used\n";
    return 1;
  }
  return 0;
} catch (const std::exception& e) {
  std::cerr << e.what() << '\n';
  return 1;
}
