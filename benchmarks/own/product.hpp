// y = A x in one format and precision.
#pragma once

#include <lacuna/sparse/automatic.hpp>

#include "operands.hpp"

namespace bench {

template <lc::storage_format Format, lc::precision Precision>
trial product(const job& job) {
  struct state {
    lc::matrix<Format, Precision> A;
    std::vector<double> x;
    std::vector<double> y;
  };
  const workload& a = job.matrix;
  const auto s = std::make_shared<state>(state{{}, operand(a.cols), unwritten(a.rows)});
  const auto rows = rows_of(a);
  const auto inspect = [s, a] {
    return findings{product_error(a, s->y, 0, rounding_of<lc::storage_t<Precision>>), s->A.bytes(),
                    s->A.describe()};
  };
  try {
    return {[s] { lc::multiply(s->A, s->x, s->y); }, inspect,
            seconds_of([&] { s->A = lc::matrix<Format, Precision>(rows, {.threads = job.threads}); })};
  } catch (const lc::limit_error& too_much_fill) {
    if (std::same_as<Format, lc::automatic>) throw;
    throw unsuitable(too_much_fill.what());
  } catch (const lc::numeric_error& overflow) {
    if (std::same_as<Precision, double>) throw;
    throw unsuitable(overflow.what());
  }
}

}  // namespace bench
