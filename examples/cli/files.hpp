// The matrices and vectors that a command reads and writes. Only rank 0 touches a file.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <lacuna/io/matrix_market_header.hpp>
#include <lacuna/mpi/partition.hpp>
#include <lacuna/sparse/triplets.hpp>

#include "job.hpp"

namespace lacuna::inline LACUNA_ABI {
class matrix_market_reader;
}

namespace cli {

/// A file or a model problem. Every rank learns its header at once, and its body can be taken once, so a
/// file may be a pipe. All that is not const is collective.
class input {
 public:
  input(const job& work, std::string name);

  /// The same, except that the name "ones" stands for a column of `rows` ones.
  static input operand(const job& work, const std::string& name, std::size_t rows);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const lc::matrix_market_header& header() const { return header_; }
  [[nodiscard]] std::size_t rows() const { return header_.rows; }
  [[nodiscard]] std::size_t cols() const { return header_.cols; }
  [[nodiscard]] bool is_complex() const { return header_.field == lc::mtx::field::complex; }
  [[nodiscard]] bool is_array() const { return header_.layout == lc::mtx::layout::array; }

  /// "a.mtx (3 x 4)", for messages.
  [[nodiscard]] std::string title() const { return text(name_, " (", shape_text(rows(), cols()), ")"); }

  /// How to split `size`, its rows or its columns, among the ranks.
  lc::partition split(std::size_t size);

  /// This rank's entries: its part of a model problem, or on rank 0 all of a file.
  template <class T>
  lc::triplets<T> take_entries();

  /// All entries on rank 0, and none elsewhere.
  template <class T>
  lc::compressed_rows<T> take_rows();

  /// All values, column by column, on rank 0, and none elsewhere.
  template <class T>
  std::vector<T> take_values();

  /// Adds the name, the shape and the number of entries to a report.
  void describe(std::size_t entries, report& out) const;

 private:
  explicit input(const job& work) : work_(&work) {}

  [[nodiscard]] lc::triplets<double> generate(std::size_t part, std::size_t parts) const;

  const job* work_;
  std::string name_;
  lc::matrix_market_header header_;
  std::shared_ptr<lc::matrix_market_reader> reader_;
  bool is_model_ = false;
  lc::triplets<double> generated_;
};

/// Collective. Throws if `--output` cannot be written, which is better known before a long run.
void check_output(const job& work);

/// Collective. Write rank 0's matrix to `--output`, if there is one.
template <class T>
void write_output(const job& work, std::size_t rows, std::size_t cols, const std::vector<T>& values);
template <class T>
void write_output(const job& work, const lc::compressed_rows<T>& a);

}  // namespace cli
