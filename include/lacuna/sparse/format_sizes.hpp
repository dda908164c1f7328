// The memory that a matrix takes in each format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/matrix.hpp>
#include <lacuna/sparse/symmetric.hpp>

namespace lacuna::inline LACUNA_ABI {

/// One line of `format_sizes`.
struct format_size {
  /// Such as "csr", "bcsr<4>" or "symmetric<csr>".
  std::string format;
  /// What `bytes()` of that matrix gives, or nothing if the format was refused.
  std::optional<std::size_t> bytes;
  /// What `describe()` gives, or the reason for the refusal.
  std::string note;
};

/// Builds `a` in each format, one at a time, and reports its size. `bcsr` takes the block size that suits
/// the matrix best. No format takes more than about `max_fill` times the memory of `a`.
template <storable Value>
[[nodiscard]] std::vector<format_size> format_sizes(const compressed_rows<Value>& a,
                                                    matrix_options options = {}) {
  options = detail::resolved(options);
  std::vector<format_size> out;
  const auto measure = [&](const std::string& name, const auto& build) {
    try {
      const detail::stored built(build(), detail::column_reach(a, options.threads));
      out.push_back({name, built.bytes(), built.describe()});
    } catch (const error& refusal) {
      out.push_back({name, std::nullopt, refusal.what()});
    }
  };
  const auto in = [&]<class Format>(Format) {
    return [&] { return typename Format::template storage<Value>(a, options); };
  };
  measure("coo", in(coo{}));
  measure("csr", in(csr{}));
  measure("csc", [&] {
    detail::require_fill("csc, counting its offset for each column,", static_cast<double>(a.cols),
                         a.entries() + a.rows, options);
    return csc::storage<Value>(a, options);
  });
  using blocks = detail::common_blocks<Value>;
  const auto best = detail::best_blocks(detail::format_costs(a, sizeof(Value)), blocks::sizes);
  measure(best.name(), [&] { return blocks(a, options, best.block_size); });
  measure("diag", in(diag{}));
  measure("sell", in(sell{}));
  measure("symmetric<csr>", in(symmetric<csr>{}));
  measure("symmetric<diag>", in(symmetric<diag>{}));
  measure("automatic", in(automatic{}));
  return out;
}

}  // namespace lacuna::inline LACUNA_ABI
