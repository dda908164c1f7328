// Reading Matrix Market files.
#pragma once

#include <utility>
#include <vector>

#include <lacuna/io/matrix_market_body.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A dense matrix from a file. Entry (i, j) is `values[i + rows * j]`.
template <file_value T>
struct matrix_market_array {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<T> values = {};
};

/// Reads a file's header at once and its body on request, so that the header can choose the type even
/// when the file is a pipe. The body can be read once.
class matrix_market_reader {
 public:
  explicit matrix_market_reader(const input_file& from, const read_options& options = {})
      : lines_(from, options.chunk_bytes),
        header_(detail::read_header(lines_)),
        body_(lines_, header_.entries, options.threads) {}

  [[nodiscard]] const matrix_market_header& header() const { return header_; }

  /// The entries in the file's order, and then the mirror images that its symmetry implies.
  template <file_value T>
  triplets<T> read() {
    begin_body<T>(triplet_bytes<T>() + sizeof(T) * (as_real(header_.rows) + as_real(header_.cols)));
    return read_entries<T>();
  }

  /// All values, column by column, whatever the file's layout.
  template <file_value T>
  matrix_market_array<T> read_array() {
    const bool is_array = header_.layout == mtx::layout::array;
    const bool as_stored = is_array && header_.symmetry == mtx::symmetry::general;
    begin_body<T>(sizeof(T) * as_real(header_.rows) * as_real(header_.cols) +
                  (as_stored ? 0 : triplet_bytes<T>()));
    if (as_stored) return {header_.rows, header_.cols, detail::read_stored_values<T>(body_, header_)};

    const triplets<T> entries = read_entries<T>();
    std::vector<T> values(header_.rows * header_.cols);
    for (const triplet<T>& e : entries) {
      T& place = values[e.row + header_.rows * e.col];
      place = place == T(0) ? e.value : place + e.value;  // 0 + -0 would lose the sign
    }
    return {header_.rows, header_.cols, std::move(values)};
  }

  /// The values of a file with one column or one row.
  template <file_value T>
  std::vector<T> read_vector() {
    if (header_.rows != 1 && header_.cols != 1) {
      detail::fail<file_error>(lines_.place(lines_.line()),
                               "a vector has one column or one row, but this is a ",
                               detail::shape_text(header_.rows, header_.cols), " matrix");
    }
    return read_array<T>().values;
  }

 private:
  static double as_real(std::size_t count) { return static_cast<double>(count); }

  template <class T>
  [[nodiscard]] double triplet_bytes() const {
    return as_real(header_.entries) * sizeof(triplet<T>) *
           (header_.symmetry == mtx::symmetry::general ? 1 : 2);
  }

  template <class T>
  void begin_body(double bytes) {
    if (header_.field == mtx::field::complex && !complex_number<T>) {
      detail::fail<file_error>(lines_.name(),
                               ": the file is complex; reading it as real would drop the "
                               "imaginary parts");
    }
    detail::require_memory(
        bytes, detail::text(lines_.place(lines_.line()), "a ", detail::shape_text(header_.rows, header_.cols),
                            " matrix with ", header_.entries, " entries"));
    if (std::exchange(begun_, true)) detail::fail<argument_error>(lines_.name(), ": has been read already");
  }

  template <class T>
  triplets<T> read_entries() {
    triplets<T> entries = detail::read_stored_entries<T>(body_, header_);
    if (header_.symmetry != mtx::symmetry::general)
      detail::add_mirror_images(entries, body_, header_.symmetry);
    return entries;
  }

  detail::line_reader lines_;
  matrix_market_header header_;
  detail::record_reader body_;
  bool begun_ = false;
};

/// The shape, layout, field, symmetry and number of entries that a file declares.
inline matrix_market_header read_matrix_market_header(const input_file& from) {
  return matrix_market_reader(from).header();
}

/// Reads any Matrix Market matrix, plain or gzip. Duplicates and stored zeros are kept.
template <file_value T = double>
triplets<T> read_matrix_market(const input_file& from, const read_options& options = {}) {
  return matrix_market_reader(from, options).read<T>();
}

/// Reads any Matrix Market matrix as a dense one.
template <file_value T = double>
matrix_market_array<T> read_matrix_market_array(const input_file& from, const read_options& options = {}) {
  return matrix_market_reader(from, options).read_array<T>();
}

/// Reads a Matrix Market matrix with one column or one row.
template <file_value T = double>
std::vector<T> read_matrix_market_vector(const input_file& from, const read_options& options = {}) {
  return matrix_market_reader(from, options).read_vector<T>();
}

}  // namespace lacuna::inline LACUNA_ABI
