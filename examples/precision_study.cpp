// What does a lower precision cost in accuracy, and what does refinement win back? Solves one system with its
// factors stored in f64, f32, f16 and bf16, and prints a Markdown table.
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include <lacuna/gallery/gallery.hpp>
#include <lacuna/io/matrix_market_read.hpp>
#include <lacuna/krylov/refine_in.hpp>
#include <lacuna/precond/ilut.hpp>

#include "convergence_plot.hpp"

namespace lc = lacuna;

namespace {

constexpr const char* usage = R"(usage: precision_study MATRIX [options]
  MATRIX              a Matrix Market file, or a model problem such as gallery:convection7:12
  --csv FILE          write the table as CSV
  --plot FILE         draw the residual histories as SVG
  --rtol X            the tolerance (default 1e-12)
  --max-iterations N  (default 500)
  --drop X            the factors' drop tolerance (default 0, a complete LU, up to 5000 rows; else 1e-3)
  --no-scale          do not scale before rounding
  --no-count          do not count overflows and underflows
  --no-step-up        leave out the solve that steps up from f16 through f32 to f64)";

struct request {
  std::string matrix;
  std::string csv;
  std::string plot;
  std::optional<double> drop;
  lc::solve_options solver{.rtol = 1e-12, .max_iterations = 500, .zero_guess = true, .history = true};
};

template <class Number>
Number number_in(const std::string& word) {
  Number value{};
  const auto [stop, failure] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (failure != std::errc{} || stop != word.data() + word.size())
    throw std::runtime_error("'" + word + "' is not a number of the kind that its option takes");
  return value;
}

request parse(const std::vector<std::string>& words) {
  request wanted;
  for (std::size_t k = 0; k < words.size(); ++k) {
    const std::string& word = words[k];
    const auto value = [&] {
      return ++k < words.size() ? words[k] : throw std::runtime_error(word + " needs a value");
    };
    if (word == "--csv") {
      wanted.csv = value();
    } else if (word == "--plot") {
      wanted.plot = value();
    } else if (word == "--rtol") {
      wanted.solver.rtol = number_in<double>(value());
    } else if (word == "--max-iterations") {
      wanted.solver.max_iterations = number_in<std::size_t>(value());
    } else if (word == "--drop") {
      wanted.drop = number_in<double>(value());
    } else if (word == "--no-scale") {
      wanted.solver.scale = false;
    } else if (word == "--no-count") {
      wanted.solver.count_losses = false;
    } else if (word == "--no-step-up") {
      wanted.solver.step_up = false;
    } else if (word.starts_with('-') || !std::exchange(wanted.matrix, word).empty()) {
      throw std::runtime_error("'" + word + "' is not expected\n" + usage);
    }
  }
  if (wanted.matrix.empty()) throw std::runtime_error(std::string("it needs a matrix\n") + usage);
  return wanted;
}

/// The 16-bit types hold real values, so a complex entry becomes the block [re -im; im re].
lc::triplets<double> read(const std::string& name) {
  if (name.starts_with("gallery:")) return lc::gallery::generate(name.substr(name.find(':') + 1));
  lc::matrix_market_reader file(name);
  const bool is_complex = file.header().field == lc::mtx::field::complex;
  const auto given = file.read<std::complex<double>>();
  const std::size_t size = is_complex ? 2 : 1;
  lc::triplets<double> entries(size * given.rows(), size * given.cols());
  for (const auto& [i, j, z] : given) {
    if (is_complex) {
      entries.add_block({2 * i, 2 * i + 1}, {2 * j, 2 * j + 1}, {z.real(), -z.imag(), z.imag(), z.real()});
    } else {
      entries.add(i, j, z.real());
    }
  }
  return entries;
}

/// Times a power of two that brings the largest entry near 1, which changes neither x nor any error.
lc::compressed_rows<double> levelled(lc::compressed_rows<double> a, bool wanted) {
  const double largest = lc::norm_inf(a.values);
  if (wanted && std::isnormal(largest)) lc::scale(std::ldexp(1.0, -std::ilogb(largest)), a.values);
  return a;
}

template <class... Values>
std::string printed(const char* format, Values... values) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, values...);
  return text.data();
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
  using line = std::vector<std::string>;

 public:
  explicit study(const request& wanted)
      : options_(wanted.solver),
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
        add(name, method, r, matrix_bytes + M.bytes(), losses);
      };
      add_solve("refine", lc::refine(A_, b_, x_, M, options_), A_.bytes());
      add_solve("gmres_refine", lc::gmres_refine(A_, b_, x_, M, options_), A_.bytes());
      const lc::matrix<lc::csr, lc::mixed<Storage, double>> rounded(A_);
      add_solve("gmres on rounded A", lc::gmres(rounded, b_, x_, M, options_), rounded.bytes());
    } catch (const lc::numeric_error& failure) {
      add_failure(name, failure.what(), losses);
    }
  }

  void step_up() {
    try {
      lc::solve_options options = options_;
      options.method = "refine";
      const auto r = lc::refine_in<lc::half, float, double>(A_, b_, x_, lu_, options);
      add("f16 and up", "refine", r, A_.bytes() + r.stages.back().bytes, r.stages.front().losses);
      notes_.push_back("f16 and up: it ended in " + r.stages.back().precision);
    } catch (const lc::numeric_error& failure) {
      add_failure("f16 and up", failure.what(), {});
    }
  }

  void print() const {
    for (const line& cells : lines_) {
      std::printf("| %s |\n", joined(cells, " | ").c_str());
      if (&cells == lines_.data()) std::puts("|---|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    }
    for (const std::string& note : notes_)
      std::printf("%s- %s\n", &note == notes_.data() ? "\n" : "", note.c_str());
  }
  void write_csv(std::ostream& out) const {
    for (const line& cells : lines_) out << joined(cells, ",") << '\n';
  }
  void write_plot(std::ostream& out) const { convergence_plot(curves_).write(out); }

 private:
  static std::string joined(const line& cells, const char* between) {
    std::string all = cells[0];
    for (std::size_t k = 1; k < cells.size(); ++k) all += between + cells[k];
    return all;
  }

  /// In the maximum norm: ||b - A x|| / (||A|| ||x|| + ||b||), and ||x - exact|| / ||exact||.
  [[nodiscard]] std::pair<double, double> errors() const {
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
            lc::norm_inf(error) / lc::norm_inf(exact_)};
  }

  [[nodiscard]] std::string counted(std::size_t count) const {
    return options_.count_losses ? std::to_string(count) : "";
  }

  void add(const char* name, const char* method, const lc::result& r, std::size_t bytes,
           lc::range_losses losses) {
    const auto [backward, forward] = errors();
    lines_.push_back({name, method, std::string(to_string(r.status)), std::to_string(r.iterations),
                      printed("%.3g", r.setup_seconds), printed("%.3g", r.solve_seconds),
                      std::to_string(bytes), printed("%.1e", backward), printed("%.1e", forward),
                      counted(losses.overflows), counted(losses.underflows)});
    curves_.push_back({method, name, r.history});
    lc::scale(1 / lc::norm2(b_), curves_.back().relative_residuals);
  }

  void add_failure(const char* name, const std::string& reason, lc::range_losses losses) {
    lines_.push_back(
        {name, "", "failed", "", "", "", "", "", "", counted(losses.overflows), counted(losses.underflows)});
    notes_.push_back(name + (": " + reason));
  }

  lc::solve_options options_;
  lc::matrix<lc::csr> A_;
  std::vector<double> exact_;
  std::vector<double> b_;
  std::vector<double> x_;
  lu_maker lu_;
  std::vector<line> lines_{{"precision", "method", "status", "iterations", "setup_seconds", "solve_seconds",
                            "bytes", "backward_error", "forward_error", "overflows", "underflows"}};
  std::vector<std::string> notes_;
  std::vector<curve> curves_;
};

void save(const study& done, void (study::*write)(std::ostream&) const, const std::string& path) {
  if (path.empty()) return;
  std::ofstream file(path);
  (done.*write)(file);
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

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
  all.print();
  save(all, &study::write_csv, wanted.csv);
  save(all, &study::write_plot, wanted.plot);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "precision_study: %s\n", failure.what());
  return 2;
}
