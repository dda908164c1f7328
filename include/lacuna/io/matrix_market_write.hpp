// Writing Matrix Market files.
#pragma once

#include <algorithm>
#include <atomic>
#include <ranges>
#include <span>
#include <string>

#include <lacuna/io/matrix_market_header.hpp>
#include <lacuna/io/text_writer.hpp>
#include <lacuna/sparse/assemble.hpp>
#include <lacuna/sparse/symmetry.hpp>

namespace lacuna::inline LACUNA_ABI {

/// How a Matrix Market file is written.
struct write_options {
  mtx::symmetry symmetry = mtx::symmetry::general;  ///< any other is checked, and stores the lower triangle
  std::string comment = {};                         ///< goes below the banner, and may have several lines
  std::size_t threads = 0;                          ///< 0 asks for the default
};

/// Values that lie side by side in memory: a `std::vector`, a `std::span` or an array.
template <class R>
concept file_values = std::ranges::contiguous_range<const R> && std::ranges::sized_range<const R> &&
                      file_value<std::ranges::range_value_t<R>>;

namespace detail {

template <file_value T>
matrix_market_header header_for(std::size_t rows, std::size_t cols, mtx::layout layout, mtx::symmetry kind) {
  if (kind != mtx::symmetry::general && rows != cols) {
    fail<argument_error>("a ", shape_text(rows, cols), " matrix is not square, so it cannot be written as ",
                         name(kind));
  }
  // The format keeps the word hermitian for complex matrices.
  if (kind == mtx::symmetry::hermitian && !complex_number<T>) kind = mtx::symmetry::symmetric;
  return {rows, cols, 0, layout, complex_number<T> ? mtx::field::complex : mtx::field::real, kind};
}

/// Throws unless `mirror`, which is null if it is not stored, is what `kind` makes of entry (`i`, `j`).
template <file_value T>
void require_mirrored(mtx::symmetry kind, std::size_t i, std::size_t j, const T& value, const T* mirror) {
  const auto is_nan = [](const T& a) { return std::isnan(std::real(a)) || std::isnan(std::imag(a)); };
  if (mirror != nullptr && (*mirror == mirror_value(kind, value) || (is_nan(value) && is_nan(*mirror))))
    return;
  fail<argument_error>("the matrix is not ", name(kind), ": entry ", position_text(i, j),
                       mirror == nullptr ? " is stored without entry " : " does not mirror entry ",
                       position_text(j, i), ", counting from 0");
}

/// Checks the symmetry of `a`, and counts the entries that a file then stores.
template <file_value T>
std::size_t count_stored(const compressed_rows<T>& a, mtx::symmetry kind, std::size_t threads) {
  if (kind == mtx::symmetry::general) return a.entries();
  std::atomic<std::size_t> total = 0;
  for_each_row_share(a, thread_count(threads), 1, [&](std::size_t /*share*/, index_range rows) {
    std::size_t count = 0;
    for (std::size_t i = rows.first; i < rows.last; ++i) {
      for (std::size_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
        const auto mirror = find_mirror(a, i, k);
        require_mirrored(kind, i, a.columns[k], a.values[k], mirror ? &a.values[*mirror] : nullptr);
        count += i >= first_stored_row(kind, a.columns[k]) ? 1U : 0U;
      }
    }
    total += count;
  });
  return total;
}

template <file_value T>
char* print_entry(char* out, std::size_t row, std::size_t col, const T& value) {
  return print_value(print_count(print_count(out, row + 1, ' '), col + 1, ' '), value, '\n');
}

/// Writes the header, and then what `print` makes of `count` entries or values.
inline void write_file(const output_file& to, const matrix_market_header& header,
                       const write_options& options, std::size_t count,
                       function_ref<char*(index_range, char*)> print) {
  text_writer out(to);
  out.write(header_text(header, options.comment));
  out.write_records(count, 4 * number_room, options.threads, print);
  out.finish();
}

template <file_value T>
void write_array(const output_file& to, std::size_t rows, std::size_t cols, std::span<const T> values,
                 const write_options& options) {
  if (rows == 0 ? !values.empty() : values.size() % rows != 0 || values.size() / rows != cols) {
    fail<argument_error>("a ", shape_text(rows, cols), " array was given ", values.size(), " values");
  }
  const auto header = header_for<T>(rows, cols, mtx::layout::array, options.symmetry);
  for (std::size_t j = 0; header.symmetry != mtx::symmetry::general && j < cols; ++j) {
    for (std::size_t i = j; i < rows; ++i) {
      require_mirrored(header.symmetry, i, j, values[i + rows * j], &values[j + rows * i]);
    }
  }
  write_file(to, header, options, values.size(), [&](index_range some, char* out) {
    for (std::size_t k = some.first; k < some.last; ++k) {
      if (k % rows >= first_stored_row(header.symmetry, k / rows)) out = print_value(out, values[k], '\n');
    }
    return out;
  });
}

}  // namespace detail

/// Writes a sparse matrix row by row, in digits that read back as the same bits. A path that ends in ".gz"
/// gets gzip, and an older file is replaced only once the new one is whole.
template <file_value T>
void write_matrix_market(const output_file& to, const compressed_rows<T>& a,
                         const write_options& options = {}) {
  auto header = detail::header_for<T>(a.rows, a.cols, mtx::layout::coordinate, options.symmetry);
  header.entries = detail::count_stored(a, header.symmetry, options.threads);
  detail::write_file(to, header, options, a.entries(), [&](index_range some, char* out) {
    const local_index* const ends = a.offsets.data() + 1;
    auto i = static_cast<std::size_t>(std::upper_bound(ends, ends + a.rows, some.first) - ends);
    for (std::size_t k = some.first; k < some.last; ++k) {
      while (k == ends[i]) ++i;
      if (i < detail::first_stored_row(header.symmetry, a.columns[k])) continue;
      out = detail::print_entry(out, i, a.columns[k], a.values[k]);
    }
    return out;
  });
}

/// Writes triplets as they are, duplicates included. Insertions, erasures or a symmetry assemble them first.
template <file_value T>
void write_matrix_market(const output_file& to, const triplets<T>& entries,
                         const write_options& options = {}) {
  if (!entries.only_adds() || options.symmetry != mtx::symmetry::general) {
    return write_matrix_market(to, assemble(entries, options.threads), options);
  }
  entries.require_well_formed();
  for (const triplet<T>& e : entries) detail::require_inside(e.row, e.col, entries.rows(), entries.cols());
  auto header =
      detail::header_for<T>(entries.rows(), entries.cols(), mtx::layout::coordinate, options.symmetry);
  header.entries = entries.size();
  detail::write_file(to, header, options, entries.size(), [&](index_range some, char* out) {
    for (std::size_t k = some.first; k < some.last; ++k) {
      out = detail::print_entry(out, entries[k].row, entries[k].col, entries[k].value);
    }
    return out;
  });
}

/// Writes any matrix that converts to compressed rows.
template <class Matrix>
  requires requires(const Matrix& a) { requires file_value<typename decltype(a.to_rows())::value_type>; }
void write_matrix_market(const output_file& to, const Matrix& a, const write_options& options = {}) {
  write_matrix_market(to, a.to_rows(), options);
}

/// Writes a dense matrix whose entry (i, j) is `values[i + rows * j]`.
template <file_values Values>
void write_matrix_market_array(const output_file& to, std::size_t rows, std::size_t cols,
                               const Values& values, const write_options& options = {}) {
  detail::write_array<std::ranges::range_value_t<Values>>(to, rows, cols, values, options);
}

/// Writes a vector as an array of one column.
template <file_values Values>
void write_matrix_market(const output_file& to, const Values& values, const write_options& options = {}) {
  write_matrix_market_array(to, std::ranges::size(values), 1, values, options);
}

}  // namespace lacuna::inline LACUNA_ABI
