// Puts a matrix behind the `subject` seam.
#pragma once

#include <memory>
#include <utility>

#include <lacuna/sparse/matrix.hpp>

#include "sparse/subject.hpp"
#include "support/allocations.hpp"

namespace support {

/// All that depends on the number type alone. It is itself an operator, for the checked products to take.
template <class T>
class typed_subject : public subject {
 public:
  using value_type = T;

  [[nodiscard]] virtual lacuna::serial_space domain_space() const = 0;
  [[nodiscard]] virtual lacuna::serial_space range_space() const = 0;
  virtual void apply(const lacuna::product<T>& p, lacuna::chunk_hook done) const = 0;
  virtual void apply_transposed(const lacuna::product<T>& p, bool conjugated) const = 0;

  std::size_t multiply(side op, scalar alpha, const scalars& x, scalar beta, scalars& y) const final {
    const lacuna::buffer<T> in = each<T>(x, own);
    lacuna::buffer<T> out = each<T>(y, own);
    const std::size_t before = allocations();
    if (op == side::plain) {
      lacuna::multiply(own(alpha), *this, in, own(beta), out);
    } else {
      lacuna::multiply(own(alpha), op == side::adjoint ? lacuna::adjoint(*this) : lacuna::transposed(*this),
                       in, own(beta), out);
    }
    const std::size_t made = allocations() - before;
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = shared(out[i]);
    return made;
  }

  [[nodiscard]] scalars multiply_add_by_chunks(const scalars& x, const scalars& b) const final {
    const lacuna::buffer<T> in = each<T>(x, own);
    const lacuna::buffer<T> added = each<T>(b, own);
    lacuna::buffer<T> out(b.size(), T(99));
    scalars seen(b.size());
    apply({T(1), in.data(), T(1), added.data(), out.data()}, [&](std::size_t, lacuna::index_range chunk) {
      for (std::size_t i = chunk.first; i < chunk.last; ++i) seen[i] += shared(out[i]);
    });
    return seen;
  }

  static T own(const scalar& value) {
    if constexpr (lacuna::complex_number<T>) {
      return T(value);
    } else {
      return static_cast<T>(value.real());
    }
  }

  static scalar shared(const T& value) {
    if constexpr (lacuna::complex_number<T>) {
      return scalar(value);
    } else {
      return static_cast<double>(value);
    }
  }

  static lacuna::compressed_rows<T> own_rows(const scalar_rows& a) { return {a, each<T>(a.values, own)}; }
  static scalar_rows shared_rows(const lacuna::compressed_rows<T>& a) {
    return {a, each<scalar>(a.values, shared)};
  }

 private:
  template <class To, class From>
  static lacuna::buffer<To> each(const From& from, To (*change)(const typename From::value_type&)) {
    lacuna::buffer<To> to(from.size());
    for (std::size_t k = 0; k < from.size(); ++k) to[k] = change(from[k]);
    return to;
  }
};

/// `Matrix` is made from compressed rows and options, and has `update`.
template <class Matrix, class T = typename Matrix::value_type>
class subject_of final : public typed_subject<T> {
 public:
  subject_of(const scalar_rows& a, const lacuna::matrix_options& options) : a_(this->own_rows(a), options) {}

  [[nodiscard]] subject::facts about() const override {
    return {a_.rows(), a_.cols(), a_.entries(), a_.bytes(), a_.describe()};
  }
  [[nodiscard]] scalar at(std::size_t i, std::size_t j) const override { return this->shared(a_.at(i, j)); }
  [[nodiscard]] scalar_rows to_rows(lacuna::index_range rows, lacuna::index_range cols) const override {
    return this->shared_rows(a_.to_rows(rows, cols));
  }
  void for_each_row_part(lacuna::chunk_hook work) const override { a_.for_each_row_part(work); }
  void update(const scalar_rows& fresh) override { a_.update(this->own_rows(fresh)); }

  [[nodiscard]] lacuna::serial_space domain_space() const override { return a_.domain_space(); }
  [[nodiscard]] lacuna::serial_space range_space() const override { return a_.range_space(); }
  void apply(const lacuna::product<T>& p, lacuna::chunk_hook done) const override { a_.apply(p, done); }
  void apply_transposed(const lacuna::product<T>& p, bool conjugated) const override {
    a_.apply_transposed(p, conjugated);
  }

 private:
  Matrix a_;
};

template <class Format, class Precision = double>
maker maker_of(std::string name) {
  return {std::move(name), lacuna::complex_number<lacuna::compute_t<Precision>>,
          [](const scalar_rows& a, const lacuna::matrix_options& options) -> std::unique_ptr<subject> {
            return std::make_unique<subject_of<lacuna::matrix<Format, Precision>>>(a, options);
          }};
}

}  // namespace support
