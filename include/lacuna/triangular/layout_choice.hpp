// Which layout a triangle takes: by its format, and for `automatic` by its pattern.
#pragma once

#include <memory>
#include <variant>

#include <lacuna/core/erasure.hpp>
#include <lacuna/sparse/automatic.hpp>
#include <lacuna/triangular/swept_blocks.hpp>
#include <lacuna/triangular/swept_diagonals.hpp>
#include <lacuna/triangular/swept_format.hpp>
#include <lacuna/triangular/swept_windows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// The analysis that both triangles of a pattern share. With neither runs nor blocks, they take windows.
struct layout_choice {
  static constexpr std::size_t most_diagonals = 128;

  std::shared_ptr<const row_runs> runs;
  std::vector<std::int32_t> diagonals;  // of the runs
  std::size_t block_size = 1;
  sparsity blocks;

  /// Blocks if `size` is more than 1. Else runs, if most rows fill chunks and the diagonals are half full.
  layout_choice(const sparsity& a, std::size_t size) : block_size(size) {
    if (size > 1) {
      blocks = block_pattern(a, size);
    } else if (mostly_repeats(a)) {
      runs = std::make_shared<row_runs>(a);
      diagonals = runs->diagonals(most_diagonals);
      if (diagonals.size() > most_diagonals || diagonals.size() * a.rows > 2 * a.entries()) runs.reset();
    }
  }

  layout_choice(std::size_t size, sparsity of_blocks) : block_size(size), blocks(std::move(of_blocks)) {}

  /// For blocks that may be a little padded, as those on the diagonal of a triangle are.
  explicit layout_choice(const sparsity& a) : layout_choice(a, likely_block_size(a, 1.2)) {}

 private:
  static bool mostly_repeats(const sparsity& a) {
    buffer<local_index> reaches;  // from the diagonal to the last entry, modulo 2^32
    const std::size_t samples = for_each_sample(a.rows, [&](std::size_t i) {
      const auto is_near = [i](std::size_t j) {
        return std::max(i, j) - std::min(i, j) - 2 < row_runs::chunk - 2;
      };
      if (i != 0 && row_runs::repeats(a, i) && std::ranges::none_of(a.columns_of(i), is_near))
        reaches.push_back(a.row(i).empty() ? 0 : a.columns_of(i).back() - to_local(i));
    });
    if (3 * reaches.size() <= 2 * samples) return false;
    sort_tail(reaches);
    return (reaches.size() - std::ranges::unique(reaches).size()) * a.rows <= 2 * a.entries();
  }
};

/// One of the three layouts that `automatic` chooses among.
template <precision Precision>
class swept_choice {
 public:
  using diagonals = swept_diagonals<Precision>;
  using blocks = swept_blocks<Precision, 2, 3, 4, 5, 6>;
  using windows = swept_windows<Precision>;

  swept_choice(const layout_choice& choice, const sparsity& a, const triangle_shape& shape,
               const matrix_options& options)
      : chosen(choice.runs             ? any(diagonals(choice.runs, shape))
               : choice.block_size > 1 ? any(blocks(choice.blocks, a.rows, choice.block_size, shape))
                                       : any(windows(a, shape, options))) {}

  swept_choice(const sparsity& a, const triangle_shape& shape, const matrix_options& options)
      : swept_choice(layout_choice(a), a, shape, options) {}

  using any = std::variant<diagonals, blocks, windows>;
  any chosen;
};

/// Calls `use` on a layout, or on the one that it chose.
template <class Layout, class Use>
decltype(auto) with_layout(Layout& layout, const Use& use) {
  if constexpr (requires { layout.chosen; }) {
    return visit_choice(use, layout.chosen);
  } else {
    return use(layout);
  }
}

/// A format with a sweep of its own gets that. Another is kept if it can walk a row, and else becomes `csr`.
template <class Format, class Precision>
struct layout_for {
  using storage = typename Format::template storage<double>;
  using type = swept_format<std::conditional_t<row_storage<storage> || choice_storage<storage>, Format, csr>,
                            Precision>;
};
template <class Format, class Precision>
  requires requires { typename Format::by_rows; }
struct layout_for<Format, Precision> : layout_for<typename Format::by_rows, Precision> {};
template <class Precision>
struct layout_for<diag, Precision> : std::type_identity<swept_diagonals<Precision>> {};
template <class Precision>
struct layout_for<sell, Precision> : std::type_identity<swept_windows<Precision>> {};
template <std::size_t B, class Precision>
struct layout_for<bcsr<B>, Precision> : std::type_identity<swept_blocks<Precision, B>> {};
template <class Precision>
struct layout_for<automatic, Precision> : std::type_identity<swept_choice<Precision>> {};

}  // namespace lacuna::inline LACUNA_ABI::detail
