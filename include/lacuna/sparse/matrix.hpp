// The sparse matrix of one process, assembled from a format and a precision.
#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include <lacuna/core/stand_in.hpp>
#include <lacuna/sparse/assemble.hpp>
#include <lacuna/sparse/basic_matrix.hpp>
#include <lacuna/sparse/csr.hpp>
#include <lacuna/sparse/narrow.hpp>
#include <lacuna/sparse/row_checks.hpp>

namespace lacuna::inline LACUNA_ABI {
namespace detail {

template <class Rows>
concept number_rows =
    number<typename std::remove_cvref_t<Rows>::value_type> &&
    std::same_as<std::remove_cvref_t<Rows>, compressed_rows<typename std::remove_cvref_t<Rows>::value_type>>;

/// For a `stand_in`.
template <class F>
struct checked_format : std::conditional<storage_format<F>, F, csr> {
  static void require() {
    constexpr bool is_valid = storage_format<F>;
    static_assert(
        is_valid,
        "lacuna: a format is csr, bcsr<B>, automatic or the like, or has a member template storage<Value>");
  }
};

/// A matrix that holds its values in one array of `F`, row after row, and can tell when its pattern is old.
template <class A, class F>
concept lends_values = requires(const A& a) {
  { a.storage().values() } -> std::same_as<std::span<const F>>;
  { a.storage().pattern(a.cols(), a.threads()) } -> std::same_as<sparsity>;
  a.pattern_identity();
};

inline matrix_options resolved(matrix_options options) {
  if (!(options.drop_tolerance >= 0))
    fail<argument_error>("drop_tolerance is ", options.drop_tolerance, "; it must be 0 or more");
  options.threads = thread_count(options.threads);
  return options;
}

template <number T>
bool is_dropped(const T& value, const matrix_options& options) {
  return magnitude(value) < convert<real_t<T>>(options.drop_tolerance);
}

template <number T>
compressed_rows<T> without_dropped(const compressed_rows<T>& a, const matrix_options& options) {
  return select_entries(a, options.threads, [&](std::size_t, std::size_t, const T& value) {
    return !is_dropped(value, options);
  });
}

inline entry_error outside_pattern(std::size_t row, std::size_t col) {
  return {row, col, "is not in the pattern; build a new matrix to change the pattern"};
}

/// The values of `fresh` on `pattern`, with zeros where it has none. Throws for an entry outside the pattern.
template <number T>
compressed_rows<T> on_pattern(sparsity pattern, const compressed_rows<T>& fresh,
                              const matrix_options& options) {
  compressed_rows<T> out{std::move(pattern)};
  out.values.assign(out.entries(), T(0));
  for (std::size_t i = 0; i < fresh.rows; ++i) {
    for (std::size_t k = fresh.offsets[i]; k < fresh.offsets[i + 1]; ++k) {
      if (const auto place = out.find(i, fresh.columns[k])) {
        out.values[*place] = fresh.values[k];
      } else if (!is_dropped(fresh.values[k], options)) {
        throw outside_pattern(i, fresh.columns[k]);
      }
    }
  }
  return out;
}

}  // namespace detail

/// What a matrix can be built or updated from: `triplets`, `compressed_rows`, another matrix or a view.
template <class S>
concept matrix_source =
    detail::number_rows<S> || sparse_matrix<std::remove_cvref_t<S>> ||
    std::same_as<std::remove_cvref_t<S>, triplets<typename std::remove_cvref_t<S>::value_type>>;

namespace detail {

/// A source as compressed rows, for a matrix that computes in `Compute`. Compressed rows pass through.
template <number Compute, matrix_source Source>
decltype(auto) rows_from(Source&& source, std::size_t threads) {
  using given = typename std::remove_cvref_t<Source>::value_type;
  static_assert(complex_number<Compute> || !complex_number<given>,
                "complex entries do not fit a real precision");
  if constexpr (number_rows<Source>) {
    require_valid_rows(source, source.values.size(), threads);
    return std::forward<Source>(source);
  } else if constexpr (sparse_matrix<std::remove_cvref_t<Source>>) {
    return source.to_rows();
  } else {
    return assemble<assembly_t<given, Compute>>(source, threads);
  }
}

}  // namespace detail

// Only a wrong policy comes here, to be named in one line.
template <class Format, class Precision = double>
class matrix
    : public detail::stand_in<matrix, detail::checked_format<Format>, detail::checked_precision<Precision>> {
  using matrix::stand_in::stand_in;
};

/// A sparse matrix stored in `Format` and `Precision`.
///
///     matrix<csr, double> A(entries);
///     matrix<bcsr<4>, mixed<float, double>> B(A);
///     multiply(B, x, y);
template <storage_format Format, precision Precision>
class matrix<Format, Precision>
    : public basic_matrix<typename Format::template storage<storage_t<Precision>>, compute_t<Precision>> {
  using compute = compute_t<Precision>;
  using storage_type = typename Format::template storage<storage_t<Precision>>;
  using base = basic_matrix<storage_type, compute>;

 public:
  using stored_value = storage_t<Precision>;

  /// The 0 x 0 matrix.
  matrix() : matrix(compressed_rows<compute>{}) {}

  /// Assembles triplets, or converts from any other format and precision.
  template <matrix_source Source>
    requires(!std::same_as<std::remove_cvref_t<Source>, matrix>)
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): the constraint leaves copies and moves alone
  explicit matrix(Source&& source, const matrix_options& options = {})
      : matrix(detail::resolved(options), std::forward<Source>(source)) {}

  template <number T>
  matrix(detail::known_valid /*rows*/, compressed_rows<T>&& rows, const matrix_options& options)
      : base(build(std::move(rows), detail::resolved(options))), options_(detail::resolved(options)) {}

  /// A copy with other options.
  matrix(const matrix& other, const matrix_options& options)
      : base(copied(other, detail::resolved(options))), options_(detail::resolved(options)) {}

  /// Takes new values without analysing the pattern again. Entries that `source` lacks become stored zeros.
  /// One outside the pattern is an error, which leaves the matrix as it was.
  template <matrix_source Source>
  void update(Source&& source) {
    auto&& fresh = detail::rows_from<compute>(std::forward<Source>(source), options_.threads);
    if (has_pattern(fresh)) {
      take_values(fresh);
    } else {
      take_values(detail::on_pattern(this->to_rows(), fresh, options_));
    }
  }

  /// `update` in two steps, for several matrices that must all change or none. The first checks and rounds.
  template <number T>
  [[nodiscard]] detail::narrowed<stored_value> prepare_update(compressed_rows<T> fresh) const {
    if (!has_pattern(fresh)) fresh = detail::on_pattern(this->to_rows(), fresh, options_);
    return prepare_values(std::move(fresh));
  }

  /// The same first step, for rows that are known to have its pattern.
  template <number T>
  [[nodiscard]] detail::narrowed<stored_value> prepare_values(compressed_rows<T> fresh) const {
    auto prepared = detail::narrow<stored_value>(std::move(fresh), options_.threads);
    if constexpr (requires { storage_type::require_storable(prepared.rows, 1); })
      storage_type::require_storable(prepared.rows, options_.threads);
    return prepared;
  }
  void commit_update(const detail::narrowed<stored_value>& prepared) {
    this->replace_values(prepared.rows, prepared.scale, options_);
  }

  /// The values row by row, to overwrite, if the format keeps them so and unrounded.
  [[nodiscard]] std::span<compute> values_in_place()
    requires requires(storage_type& s) {
      { s.values_in_place() } -> std::same_as<std::span<compute>>;
    }
  {
    return this->changeable_storage().values_in_place();
  }

  /// Throws unless a source of new values has its shape.
  void require_shape(std::size_t source_rows, std::size_t source_cols) const {
    if (source_rows != this->rows() || source_cols != this->cols()) {
      detail::fail<argument_error>("cannot update a ", detail::shape_text(this->rows(), this->cols()),
                                   " matrix from a ", detail::shape_text(source_rows, source_cols), " one");
    }
  }

  /// The options that it was built with, and the thread count that they led to.
  [[nodiscard]] const matrix_options& options() const { return options_; }

  /// The block that this process holds, which is everything.
  [[nodiscard]] const matrix& local() const { return *this; }

  /// Equal for two matrices if one is a copy of the other, whatever values either has taken since.
  [[nodiscard]] const std::shared_ptr<const void>& pattern_identity() const { return identity_; }

 private:
  template <class Source>
  matrix(const matrix_options& options, Source&& source)
      : base(build(detail::rows_from<compute>(std::forward<Source>(source), options.threads), options)),
        options_(options) {}

  static base copied(const matrix& a, const matrix_options& options) {
    if constexpr (std::same_as<Format, csr>) {
      if (options.drop_tolerance == 0 && a.rows() != 0)
        return {{a.storage().row_offsets(), a.cols(), options.threads}, a.stored(), a.stored_scale()};
    }
    return build(a.to_rows(), options);
  }

  template <class Rows>
  static base build(Rows&& a, const matrix_options& options) {
    if (options.drop_tolerance == 0) return store(std::forward<Rows>(a), options);
    return store(detail::without_dropped(a, options), options);
  }

  template <class Rows>
  static base store(Rows&& a, const matrix_options& options) {
    detail::outline shape(a.offsets, a.cols, options.threads);
    if constexpr (std::same_as<std::remove_cvref_t<Rows>, compressed_rows<stored_value>>) {
      return {std::move(shape), {std::forward<Rows>(a), options}, 1};
    } else {
      auto small = detail::narrow<stored_value>(std::forward<Rows>(a), options.threads);
      return {std::move(shape), {std::move(small.rows), options}, small.scale};
    }
  }

  template <number T>
  void take_values(const compressed_rows<T>& a) {
    if constexpr (std::same_as<T, stored_value>) {
      this->replace_values(a, 1, options_);
    } else {
      commit_update(detail::narrow<stored_value>(a, options_.threads));
    }
  }

  // Throws for another shape.
  [[nodiscard]] bool has_pattern(const sparsity& other) const {
    require_shape(other.rows, other.cols);
    if constexpr (std::same_as<Format, csr>) return this->storage().has_pattern(other, options_.threads);
    std::atomic<bool> same = other.entries() == this->entries();
    this->for_each_row_part([&](std::size_t, index_range share) {
      std::size_t k = 0;  // most formats visit in order, so the next position is a good guess
      bool found = same;
      this->stored().visit_block(share, {0, other.cols},
                                 [&](std::size_t i, std::size_t j, const stored_value&) {
                                   if (!other.row(i).contains(k) || other.columns[k] != j) {
                                     const auto place = other.find(i, j);
                                     found = found && place;
                                     k = place.value_or(k);
                                   }
                                   ++k;
                                 });
      if (!found) same = false;
    });
    return same;
  }

  matrix_options options_;
  std::shared_ptr<const void> identity_ = std::make_shared<char>();
};

}  // namespace lacuna::inline LACUNA_ABI
