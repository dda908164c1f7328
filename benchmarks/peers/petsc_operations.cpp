// PETSc's operations on sparse matrices, on one rank or several.
#include "../harness/operations.hpp"
#include "petsc.hpp"

namespace {

bench::trial operation(const bench::job& job) {
  const auto s = std::make_shared<linear_system>(job.matrix, "aij");
  const std::shared_ptr<Mat> made(new Mat(), [](Mat* held) { MatDestroy(std::unique_ptr<Mat>(held).get()); });
  assign(s->x, bench::operand(s->cols.size, s->cols.first));
  const std::map<std::string, std::function<void()>> steps{
      {"transposed", [=] { check(MatMultTranspose(s->A, s->x, s->y)); }},
      {"transpose", [=] { check(MatTranspose(s->A, MAT_INITIAL_MATRIX, made.get())); }},
      {"sum",
       [=] {
         check(MatDuplicate(s->A, MAT_COPY_VALUES, made.get()));
         check(MatAXPY(*made, 1, s->A, UNKNOWN_NONZERO_PATTERN));
       }},
      {"square", [=] { check(MatMatMult(s->A, s->A, MAT_INITIAL_MATRIX, PETSC_DETERMINE, made.get())); }}};
  const auto inspect = [=] {
    if (*made != nullptr) check(MatMult(*made, s->x, s->y));
    return bench::inspect_operation(job, bench::gathered(local_part(s->y), s->rows.first, job.matrix.rows));
  };
  return {
      .run = steps.at(job.parameter), .inspect = inspect, .reset = [made] { check(MatDestroy(made.get())); }};
}

}  // namespace

int main(int argc, char** argv) {
  return serve_petsc(argc, argv, {{"f64", operation}});
}
