// What does a lower precision cost in accuracy, and what does refinement win back? Solves one system with its
// factors stored in f64, f32, f16 and bf16, and prints a Markdown table.
//
//   precision_study MATRIX [OPTION...]      --help lists them
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#include <lacuna/krylov/refine_in.hpp>
#include <lacuna/precond/ilut.hpp>

#include "precision_request.hpp"
#include "precision_table.hpp"

namespace {

/// Times a power of two that brings the largest entry near 1, which changes neither x nor any error.
lc::compressed_rows<double> levelled(lc::compressed_rows<double> a, bool wanted) {
  const double largest = lc::norm_inf(a.values);
  if (wanted && std::isnormal(largest)) lc::scale(std::ldexp(1.0, -std::ilogb(largest)), a.values);
  return a;
}

struct lu_maker {
  lc::factor_options options;

  template <class Precision>
  auto operator()(const lc::matrix<lc::csr>& B) const {
    return lc::ilut<Precision>(B, options);
  }
};

/// The solution is x_i = 1 + sin(i) / 2.
class study {
 public:
  precision_table table;

  explicit study(const request& wanted)
      : table(wanted.solver.count_losses),
        options_(wanted.solver),
        A_(levelled(lc::matrix<lc::csr>(read(wanted.matrix)).to_rows(), options_.scale)),
        exact_(A_.make_vector()),
        b_(exact_),
        x_(exact_) {
    lu_.options.drop_tolerance = wanted.drop.value_or(A_.rows() <= 5000 ? 0 : 1e-3);
    if (lu_.options.drop_tolerance == 0) lu_.options.max_fill = static_cast<double>(2 * A_.rows());
    for (std::size_t i = 0; i < exact_.size(); ++i) exact_[i] = 1 + std::sin(static_cast<double>(i)) / 2;
    lc::multiply(A_, exact_, b_);
  }

  template <class Storage>
  void run_in(const char* name) {
    lc::range_losses losses;
    try {
      const auto start = std::chrono::steady_clock::now();
      const auto M = lc::in_precision<Storage>(A_, lu_, options_, &losses);
      const std::chrono::duration<double> setup = std::chrono::steady_clock::now() - start;
      const auto add_solve = [&](const char* method, lc::result r, std::size_t matrix_bytes) {
        r.setup_seconds = setup.count();
        table.add(name, method, r, matrix_bytes + M.bytes(), errors(), losses);
      };
      add_solve("refine", lc::refine(A_, b_, x_, M, options_), A_.bytes());
      add_solve("gmres_refine", lc::gmres_refine(A_, b_, x_, M, options_), A_.bytes());
      const lc::matrix<lc::csr, lc::mixed<Storage, double>> rounded(A_);
      add_solve("gmres on rounded A", lc::gmres(rounded, b_, x_, M, options_), rounded.bytes());
    } catch (const lc::numeric_error& failure) {
      table.add_failure(name, failure.what(), losses);
    }
  }

  void step_up() {
    try {
      lc::solve_options options = options_;
      options.method = "refine";
      const auto r = lc::refine_in<lc::half, float, double>(A_, b_, x_, lu_, options);
      table.add("f16 and up", "refine", r, A_.bytes() + r.stages.back().bytes, errors(),
                r.stages.front().losses);
      table.add_note("f16 and up: it ended in " + r.stages.back().precision);
    } catch (const lc::numeric_error& failure) {
      table.add_failure("f16 and up", failure.what(), {});
    }
  }

 private:
  /// In the maximum norm: ||b - A x|| / (||A|| ||x|| + ||b||), and ||x - exact|| / ||exact||.
  [[nodiscard]] solution_errors errors() const {
    std::vector<long double> residual(b_.begin(), b_.end());
    std::vector<double> row_sums(b_.size());
    A_.for_each_entry([&](std::size_t i, std::size_t j, double value) {
      residual[i] -= static_cast<long double>(value) * x_[j];
      row_sums[i] += std::abs(value);
    });
    std::vector<double> error = x_;
    lc::axpy(-1, exact_, error);
    return {static_cast<double>(lc::norm_inf(residual)) /
                (lc::norm_inf(row_sums) * lc::norm_inf(x_) + lc::norm_inf(b_)),
            lc::norm_inf(error) / lc::norm_inf(exact_), lc::norm2(b_)};
  }

  lc::solve_options options_;
  lc::matrix<lc::csr> A_;
  std::vector<double> exact_;
  std::vector<double> b_;
  std::vector<double> x_;
  lu_maker lu_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 2 && std::string_view(argv[1]) == "--help") return std::puts(usage) < 0 ? 2 : 0;
  const request wanted = parse({argv + 1, argv + argc});
  study all(wanted);
  all.run_in<double>("f64");
  all.run_in<float>("f32");
  all.run_in<lc::half>("f16");
  all.run_in<lc::bfloat16>("bf16");
  if (wanted.solver.step_up) all.step_up();
  all.table.print();
  all.table.save(wanted.csv, wanted.plot);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "precision_study: %s\n", failure.what());
  return 2;
}
