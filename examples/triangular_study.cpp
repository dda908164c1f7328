// When does a lower precision pay in a triangular solve? Prints the time, the bytes moved and the error of
// L x = b on 3D Laplacians, and of an axpy with and without indirection, as Markdown tables.
//
//   triangular_study [SIDE...]      for grids of SIDE^3 cells; 16, 48 and 160 by default
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <lacuna/gallery/stencils.hpp>
#include <lacuna/sparse/diag.hpp>
#include <lacuna/triangular/triangular.hpp>

namespace lc = lacuna;

namespace {

using exact_vector = std::vector<long double>;

/// The median of nine timings, each of which repeats `work` for at least two milliseconds.
double seconds_of(lc::function_ref<void()> work) {
  using clock = std::chrono::steady_clock;
  std::vector<double> times(9);
  for (double& time : times) {
    const auto start = clock::now();
    int runs = 0;
    for (; time < 2e-3; ++runs) {
      work();
      time = std::chrono::duration<double>(clock::now() - start).count();
    }
    time /= runs;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Ends a line of a table, with the relative error in the 2-norm.
template <class T>
void report(double seconds, std::size_t bytes, const std::vector<T>& x, const exact_vector& exact) {
  long double error = 0;
  for (std::size_t i = 0; i < x.size(); ++i) error += (x[i] - exact[i]) * (x[i] - exact[i]);
  error = std::sqrt(error / std::inner_product(exact.begin(), exact.end(), exact.begin(), 0.0L));
  const auto rows = static_cast<double>(x.size());
  std::printf(" %.2f | %.1f | %.1f | %.0Le |\n", 1e9 * seconds / rows, static_cast<double>(bytes) / rows,
              1e-9 * static_cast<double>(bytes) / seconds, error);
  if (!(error < 1e-2)) throw std::runtime_error("that result is wrong");
}

/// The coefficients vary, so that rounding them has an effect and no format can share their values.
class solve_study {
 public:
  explicit solve_study(std::size_t side) : side_(side), exact_(side * side * side, 1) {
    const lc::triplets<double> entries = lc::gallery::diffusion7(side);
    for (const auto& [i, j, value] : entries) {  // they come sorted
      if (j < i) exact_[i] -= value * exact_[j];
      if (j == i) exact_[i] /= value;
    }
    rows_ = lc::matrix<lc::csr>(entries).to_rows();
  }

  template <class Format, class Precision, class Sweep>
  void run(const char* format, const char* precision, const char* schedule) const {
    using T = lc::compute_t<Precision>;
    const lc::triangular<Format, Precision, Sweep> L(rows_, lc::lower);
    const std::vector<T> b(exact_.size(), 1);
    std::vector<T> x(b.size());
    const double seconds = seconds_of([&] { L.solve(b, x); });
    std::printf("| %zu | %s | %s | %s |", side_, format, precision, schedule);
    // b is read, and each cache line of x is read before it is written.
    report(seconds, L.bytes() + 3 * sizeof(T) * x.size(), x, exact_);
  }

  template <class Format, class Sweep>
  void run_precisions(const char* format, const char* schedule) const {
    run<Format, double, Sweep>(format, "double", schedule);
    run<Format, lc::mixed<float, double>, Sweep>(format, "float, double", schedule);
    run<Format, float, Sweep>(format, "float", schedule);
  }

 private:
  std::size_t side_;
  exact_vector exact_;
  lc::compressed_rows<double> rows_;
};

/// y_i += x_index(i) / 3, in runs of a fixed length so that compilers vectorise it at -O2.
template <class T, class Index>
[[gnu::noinline]] void axpy(const T* __restrict x, Index index, T* __restrict y, std::size_t size) {
  constexpr std::size_t run = 16;
  const T alpha = T(1) / 3;
  std::size_t i = 0;
  for (; i + run <= size; i += run) {
    for (std::size_t k = 0; k < run; ++k) y[i + k] += alpha * x[index(i + k)];
  }
  for (; i < size; ++i) y[i] += alpha * x[index(i)];
}

template <class T>
void study_axpy(std::size_t size, const char* precision) {
  std::vector<lc::local_index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::vector<T> x(size);
  for (std::size_t i = 0; i < size; ++i) x[i] = static_cast<T>(i + 1);
  const auto run = [&](const char* access, std::size_t index_bytes, auto index) {
    std::vector<T> y(size);
    const auto once = [&] { axpy(x.data(), index, y.data(), size); };
    const double seconds = seconds_of(once);
    std::ranges::fill(y, 0);
    once();
    exact_vector exact(size);
    for (std::size_t i = 0; i < size; ++i) exact[i] = (index(i) + 1.0L) / 3;
    std::printf("| %zu | %s | %s |", size, precision, access);
    report(seconds, size * (3 * sizeof(T) + index_bytes), y, exact);
  };
  const auto looked_up = [at = order.data()](std::size_t i) { return at[i]; };
  run("direct", 0, [](std::size_t i) { return i; });
  run("indices in order", sizeof(order[0]), looked_up);
  std::ranges::shuffle(order, std::mt19937_64(1));
  run("indices shuffled", sizeof(order[0]), looked_up);
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::size_t> sides;
  for (int k = 1; k < argc; ++k) {
    const std::string_view word = argv[k];
    if (std::from_chars(word.begin(), word.end(), sides.emplace_back()).ptr != word.end() ||
        sides.back() == 0)
      throw std::runtime_error("usage: triangular_study [SIDE...], with positive whole numbers");
  }
  if (sides.empty()) sides = {16, 48, 160};

  std::printf("Schedules other than serial have %zu threads.\n\n", lc::thread_count());
  std::puts("| Side | Format | Stored, summed | Schedule | ns a row | Bytes a row | GB/s | Error |");
  std::puts("|--:|---|---|---|--:|--:|--:|--:|");
  for (const std::size_t side : sides) {
    const solve_study study(side);
    study.run_precisions<lc::csr, lc::sweep::serial>("csr", "serial");
    study.run_precisions<lc::diag, lc::sweep::serial>("diag", "serial");
    study.run<lc::diag, double, lc::sweep::levels>("diag", "double", "levels");
    study.run<lc::diag, double, lc::sweep::point_to_point>("diag", "double", "point_to_point");
    study.run<lc::diag, double, lc::sweep::dataflow>("diag", "double", "dataflow");
    study.run_precisions<lc::diag, lc::sweep::automatic>("diag", "automatic");
  }

  std::puts("\n| Length | Precision | Access to x | ns an element | Bytes an element | GB/s | Error |");
  std::puts("|--:|---|---|--:|--:|--:|--:|");
  for (const std::size_t side : sides) {
    study_axpy<double>(side * side * side, "double");
    study_axpy<float>(side * side * side, "float");
  }
} catch (const std::exception& failure) {
  std::fprintf(stderr, "triangular_study: %s\n", failure.what());
  return 2;
}
