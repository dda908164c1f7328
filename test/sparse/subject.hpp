// A matrix whose format and precision are erased, so that the properties are compiled only once.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <lacuna/sparse/format.hpp>

#include "support/random_matrices.hpp"

namespace support {

/// Values cross the seam in this type, which holds those of random_matrices.hpp exactly.
using scalar = std::complex<double>;
using scalars = std::vector<scalar>;
using scalar_rows = lacuna::compressed_rows<scalar>;

enum class side : std::uint8_t { plain, transposed, adjoint };

class subject {
 public:
  struct facts {
    std::size_t rows;
    std::size_t cols;
    std::size_t entries;
    std::size_t bytes;
    std::string description;
  };

  virtual ~subject() = default;

  [[nodiscard]] virtual facts about() const = 0;
  [[nodiscard]] virtual scalar at(std::size_t i, std::size_t j) const = 0;
  [[nodiscard]] virtual scalar_rows to_rows(lacuna::index_range rows, lacuna::index_range cols) const = 0;
  virtual void for_each_row_part(lacuna::chunk_hook work) const = 0;
  virtual void update(const scalar_rows& fresh) = 0;

  /// y = alpha op(A) x + beta y. Returns the number of allocations that it made.
  virtual std::size_t multiply(side op, scalar alpha, const scalars& x, scalar beta, scalars& y) const = 0;

  /// A x + b, summed up from what each chunk of y held when the product reported it.
  [[nodiscard]] virtual scalars multiply_add_by_chunks(const scalars& x, const scalars& b) const = 0;
};

/// Makes the subjects of one format and precision.
struct maker {
  std::string name;
  bool complex;
  std::unique_ptr<subject> (*make)(const scalar_rows&, const lacuna::matrix_options&);

  [[nodiscard]] bool needs_symmetry() const { return name.starts_with("symmetric"); }

  template <class T>
  std::unique_ptr<subject> operator()(const lacuna::triplets<T>& entries,
                                      const lacuna::matrix_options& options = {}) const {
    return make(rows_of<scalar>(entries), options);
  }
};

/// Checks products, lookup, extraction and updates on matrices of every shape, on 1 to 3 threads. Returns
/// the descriptions of the matrices that it made, joined.
std::string check_properties(const maker& format);

/// Checks that updates which break and restore symmetry or repetition give right products, and that
/// `format` then stops and starts sharing values.
void check_sharing(const maker& format);

}  // namespace support
