// MKL's operations on sparse matrices. The parameter names one, and then "optimized" or nothing.
#include <utility>

#include "../harness/operations.hpp"
#include "mkl.hpp"

namespace {

/// The one of MKL's functions that takes `T`.
template <class T>
constexpr auto for_type(auto for_float, auto for_double, auto for_complex) {
  return std::get<std::countr_zero(sizeof(T)) - 2>(std::tuple(for_float, for_double, for_complex));
}

template <class T>
struct operations {
  static constexpr auto create =
      for_type<T>(mkl_sparse_s_create_csr, mkl_sparse_d_create_csr, mkl_sparse_z_create_csr);
  static constexpr auto multiply = for_type<T>(mkl_sparse_s_mv, mkl_sparse_d_mv, mkl_sparse_z_mv);
  static constexpr auto solve = for_type<T>(mkl_sparse_s_trsv, mkl_sparse_d_trsv, mkl_sparse_z_trsv);
  static constexpr auto add = for_type<T>(mkl_sparse_s_add, mkl_sparse_d_add, mkl_sparse_z_add);
  static constexpr matrix_descr whole{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL,
                                      SPARSE_DIAG_NON_UNIT};
  static constexpr matrix_descr lower{SPARSE_MATRIX_TYPE_TRIANGULAR, SPARSE_FILL_MODE_LOWER,
                                      SPARSE_DIAG_NON_UNIT};

  std::vector<MKL_INT> offsets;
  std::vector<MKL_INT> columns;
  std::vector<T> values;
  std::vector<T> x;
  std::vector<T> y = x;
  sparse_matrix_t A = nullptr;
  sparse_matrix_t made = nullptr;

  explicit operations(const bench::workload& a)
      : offsets(a.offsets.begin(), a.offsets.end()),
        columns(a.columns.begin(), a.columns.end()),
        values(bench::values_as<T>(a)),
        x(bench::operand_as<T>(a.rows)) {
    const auto n = static_cast<MKL_INT>(a.rows);
    check(create(&A, SPARSE_INDEX_BASE_ZERO, n, n, offsets.data(), offsets.data() + 1, columns.data(),
                 values.data()));
  }
  operations(const operations&) = delete;
  ~operations() {
    discard();
    mkl_sparse_destroy(A);
  }

  void discard() {
    if (made != nullptr) mkl_sparse_destroy(std::exchange(made, nullptr));
  }

  static bench::trial set_up(const bench::job& job) {
    const auto s = std::make_shared<operations>(job.matrix);
    const std::string name = job.parameter.substr(0, job.parameter.find(' '));
    const auto how = name == "transposed" ? SPARSE_OPERATION_TRANSPOSE : as_is;
    if (job.parameter.ends_with("optimized")) {
      check(name == "sweep" ? mkl_sparse_set_sv_hint(s->A, how, lower, 1'000'000)
                            : mkl_sparse_set_mv_hint(s->A, how, whole, 1'000'000));
      check(mkl_sparse_set_memory_hint(s->A, SPARSE_MEMORY_AGGRESSIVE));
      check(mkl_sparse_optimize(s->A));
    }
    const auto product = [=] { check(multiply(how, T(1), s->A, whole, s->x.data(), T(0), s->y.data())); };
    const std::map<std::string, std::function<void()>> steps{
        {"product", product},
        {"transposed", product},
        {"sweep", [s] { check(solve(as_is, T(1), s->A, lower, s->x.data(), s->y.data())); }},
        {"transpose", [s] { check(mkl_sparse_convert_csr(s->A, SPARSE_OPERATION_TRANSPOSE, &s->made)); }},
        {"sum", [s] { check(add(as_is, s->A, T(1), s->A, &s->made)); }},
        // The others' results have their columns in order.
        {"square", [s] {
           check(mkl_sparse_spmm(as_is, s->A, s->A, &s->made));
           check(mkl_sparse_order(s->made));
         }}};
    const auto inspect = [=] {
      if (s->made != nullptr) check(multiply(as_is, T(1), s->made, whole, s->x.data(), T(0), s->y.data()));
      return bench::inspect_operation(job, s->y);
    };
    return {.run = steps.at(name), .inspect = inspect, .reset = [s] { s->discard(); }};
  }
};

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv, {mkl_version(), bench::in_each_type<operations>()});
}
