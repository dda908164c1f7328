// A format that is chosen by name at run time.
#pragma once

#include <array>
#include <string_view>

#include <lacuna/core/names.hpp>
#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/csc.hpp>
#include <lacuna/sparse/symmetric.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The format that `matrix_options::format` names. "bcsr" finds its own block size, and "symmetric" is
/// `symmetric<csr>`. It compiles every one of these formats, so a program that knows its own should say so.
struct named_format {
  static constexpr auto names = std::to_array<std::string_view>(
      {"automatic", "coo", "csr", "csc", "bcsr", "bcsr2", "bcsr3", "bcsr4", "bcsr5", "bcsr6", "bcsr8", "diag",
       "sell", "symmetric", "symmetric-diag"});

  /// The format that a triangular solve uses in its place.
  using by_rows = automatic;

  template <storable Value>
  using choice = detail::automatic_choice<Value, coo::storage<Value>, csc::storage<Value>,
                                          symmetric<csr>::storage<Value>, symmetric<diag>::storage<Value>>;

  template <storable Value>
  struct storage : choice<Value> {
    storage(const compressed_rows<Value>& a, const matrix_options& options)
        : choice<Value>(choose(a, options)) {}
  };

 private:
  template <storable Value>
  static choice<Value> choose(const compressed_rows<Value>& a, const matrix_options& options) {
    const std::string& name = options.format;
    detail::require_known(name, names, "format");
    const auto in = [&]<class Format>(Format, auto... more) -> choice<Value> {
      return {typename Format::template storage<Value>(a, options, more...), "it was asked for"};
    };
    if (name == "coo") return in(coo{});
    if (name == "csr") return in(csr{});
    if (name == "csc") return in(csc{});
    if (name == "diag") return in(diag{});
    if (name == "sell") return in(sell{});
    if (name == "symmetric") return in(symmetric<csr>{});
    if (name == "symmetric-diag") return in(symmetric<diag>{});
    if (name == "bcsr") {
      return in(any_blocks{},
                detail::best_blocks({a, sizeof(Value)}, detail::common_blocks<Value>::sizes).block_size);
    }
    if (name.starts_with("bcsr")) return in(any_blocks{}, static_cast<std::size_t>(name.back() - '0'));
    return detail::choose_storage<choice<Value>>(a, options);
  }

  struct any_blocks {
    template <storable Value>
    using storage = detail::common_blocks<Value>;
  };
};

}  // namespace lacuna::inline LACUNA_ABI
