// One step of preconditioned conjugate gradients as a dataflow graph, built once and run until the residual
// is small. With --graphviz it prints the graph and solves nothing:
//
//   dataflow --graphviz | dot -Tsvg > step.svg
#include <iostream>
#include <string_view>
#include <utility>

#include <lacuna/dataflow/kernels.hpp>
#include <lacuna/gallery/gallery.hpp>
#include <lacuna/precond/jacobi.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/matrix.hpp>

namespace lc = lacuna;
namespace df = lacuna::dataflow;

int main(int argc, char** argv) {
  const lc::matrix<lc::csr> A(lc::gallery::diffusion7(32));
  const auto M = lc::jacobi(A);
  const auto b = A.make_vector(1.0);
  auto x = A.make_vector();
  auto r = b;
  auto z = x;
  auto p = x;
  auto q = x;

  df::graph step;
  const auto new_z = df::add_apply(step, "z = M r", M, r, z);
  const auto rho = df::add_dot(step, "rho = (r, z)", r, z).after(new_z);
  // A node may keep state from one run to the next. p starts as zero, so the first beta does not matter.
  const auto next_beta = [last = 1.0](double now) mutable { return now / std::exchange(last, now); };
  const auto new_p = df::add_axpby(step, "p = z + beta p", 1.0, z, step.add("beta", next_beta, rho), p);
  const auto new_q = df::add_multiply(step, "q = A p", A, p, q).after(new_p);
  const auto curvature = df::add_dot(step, "(p, q)", p, q).after(new_q);
  const auto alpha = step.add("alpha", std::divides{}, rho, curvature);
  // Nothing waits for x, so its update overlaps with that of r and with the norm.
  df::add_axpy(step, "x += alpha p", alpha, p, x);
  const auto new_r = df::add_axpy(step, "r -= alpha q", step.add("-alpha", std::negate{}, alpha), q, r);
  const auto residual = df::add_norm2(step, "||r||", r).after(new_r);

  if (argc > 1 && std::string_view(argv[1]) == "--graphviz") {
    std::cout << step.graphviz();
    return 0;
  }

  int iterations = 0;
  const double goal = 1e-8 * lc::norm2(b);
  do {
    step.run();
  } while (++iterations < 5000 && residual.result() > goal);

  r = b;
  lc::multiply(-1.0, A, x, 1.0, r);
  std::cout << iterations << " iterations on " << step.threads() << " threads, true relative residual "
            << lc::norm2(r) / lc::norm2(b) << '\n';
  return lc::norm2(r) < 2 * goal ? 0 : 1;
}
