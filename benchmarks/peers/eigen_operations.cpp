// Eigen's operations on sparse matrices.
#include <Eigen/SparseCore>

#include "../harness/operations.hpp"

namespace {

template <class T>
struct operations {
  using sparse = Eigen::SparseMatrix<T, Eigen::RowMajor>;

  sparse A;
  sparse lower = A.template triangularView<Eigen::Lower>();
  sparse made = {};
  Eigen::VectorX<T> x = {};
  Eigen::VectorX<T> y = {};

  static bench::trial set_up(const bench::job& job) {
    const bench::workload& a = job.matrix;
    const auto n = static_cast<Eigen::Index>(a.rows);
    const auto s = std::make_shared<operations>(sparse(Eigen::Map<const sparse>(
        n, n, std::ssize(a.values), a.offsets.data(), a.columns.data(), bench::values_as<T>(a).data())));
    s->x = Eigen::VectorX<T>::Map(bench::operand_as<T>(a.rows).data(), n);
    const std::map<std::string, std::function<void()>> steps{
        {"product", [s] { s->y.noalias() = s->A * s->x; }},
        {"transposed", [s] { s->y.noalias() = s->A.transpose() * s->x; }},
        {"sweep", [s] { s->y = s->lower.template triangularView<Eigen::Lower>().solve(s->x); }},
        {"transpose", [s] { s->made = s->A.transpose(); }},
        {"sum", [s] { s->made = s->A + s->A; }},
        {"square", [s] { s->made = s->A * s->A; }}};
    const auto inspect = [=] {
      if (s->made.rows() != 0) s->y = s->made * s->x;
      return bench::inspect_operation(job, std::vector<T>(s->y.begin(), s->y.end()));
    };
    return {.run = steps.at(job.parameter), .inspect = inspect, .reset = [s] { sparse().swap(s->made); }};
  }
};

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(
      argc, argv, {"Eigen " EIGEN_VERSION_STRING " (-O3 -march=native)", bench::in_each_type<operations>()});
}
