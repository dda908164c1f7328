// The operations on threads. The parameter names one, and then "csr" or nothing for a product's format.
#include "../harness/operations.hpp"

#include <lacuna/sparse/operations.hpp>
#include <lacuna/triangular/triangular.hpp>

#include "operands.hpp"

namespace {

template <class T>
struct operations {
  lc::matrix<lc::csr, T> A;
  lc::matrix<lc::csr, T> made = {};
  std::vector<T> x = bench::operand_as<T>(A.rows());
  std::vector<T> y = A.make_vector();

  static bench::trial set_up(const bench::job& job) {
    const std::vector<T> values = bench::values_as<T>(job.matrix);
    const lc::matrix_options options{.threads = job.threads};
    const auto s = std::make_shared<operations>(lc::matrix<lc::csr, T>(
        lc::compressed_rows<T>{bench::rows_of(job.matrix), {values.begin(), values.end()}}, options));
    const auto inspect = [=] {
      if (s->made.rows() != 0) lc::multiply(s->made, s->x, s->y);
      return bench::inspect_operation(job, s->y);
    };
    return {.run = s->step(job.parameter, options), .inspect = inspect, .reset = [s] { s->made = {}; }};
  }

  std::function<void()> step(const std::string& name, const lc::matrix_options& options) {
    if (name == "transpose") return [this] { made = lc::transpose(A); };
    if (name == "sum") return [this] { made = lc::sum(A, A); };
    if (name == "square") return [this] { made = lc::multiply(A, A); };
    if (name == "sweep")
      return [this, L = lc::triangular<lc::automatic, T>(A, lc::lower, options)] { L.solve(x, y); };
    return name.ends_with("csr") ? product(name, A) : product(name, lc::matrix<lc::automatic, T>(A, options));
  }

  std::function<void()> product(const std::string& name, const auto& B) {
    if (name.starts_with("product")) return [this, B] { lc::multiply(B, x, y); };
    return [this, B] { lc::multiply(lc::transposed(B), x, y); };
  }
};

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv, {lc::build_info(), bench::in_each_type<operations>()});
}
