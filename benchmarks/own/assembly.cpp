// Assembly from triplets, conversion to `automatic`, and new values on an old pattern.
#include <optional>

#include <lacuna/sparse/automatic.hpp>

#include "../harness/entries.hpp"
#include "operands.hpp"

namespace {

/// Times the construction of a matrix from `source`, and not the freeing of the one before.
template <lc::storage_format Format, lc::matrix_source Source>
bench::trial construction(const bench::job& job, Source source) {
  const auto from = std::make_shared<const Source>(std::move(source));
  const auto A = std::make_shared<std::optional<lc::matrix<Format>>>();
  return {.run = [=, threads = job.threads] { A->emplace(*from, lc::matrix_options{.threads = threads}); },
          .inspect = [A, a = job.matrix] { return bench::inspect_matrix(a, A->value()); },
          .reset = [A] { A->reset(); }};
}

bench::trial from_triplets(const bench::job& job) {
  const auto entries = bench::entries_of(job.matrix, job.parameter);
  lc::triplets<double> list(job.matrix.rows, job.matrix.cols);
  list.reserve(entries.size());
  for (const bench::entry& e : entries) list.add(e.i, e.j, e.a);
  return construction<lc::csr>(job, std::move(list));
}

bench::trial from_rows(const bench::job& job) {
  return construction<lc::automatic>(job, bench::rows_of(job.matrix));
}

bench::trial from_csr(const bench::job& job) {
  return construction<lc::automatic>(job, lc::matrix<lc::csr>(bench::rows_of(job.matrix)));
}

/// The matrix starts with other values, so the check passes only if the update took place.
template <lc::storage_format Format>
bench::trial update(const bench::job& job) {
  const auto fresh = std::make_shared<const lc::compressed_rows<double>>(bench::rows_of(job.matrix));
  auto old = *fresh;
  for (double& value : old.values) value *= 2;
  const auto A = std::make_shared<lc::matrix<Format>>(old, lc::matrix_options{.threads = job.threads});
  return {[=] { A->update(*fresh); }, [A, a = job.matrix] { return bench::inspect_matrix(a, *A); }};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::serve(argc, argv,
                      {lc::build_info(),
                       {{"triplets", from_triplets},
                        {"from-rows", from_rows},
                        {"from-csr", from_csr},
                        {"update-csr", update<lc::csr>},
                        {"update-automatic", update<lc::automatic>}}});
}
