// The preconditioner of every method that applies as sparse products, with no triangular solve.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <lacuna/dataflow/workspaces.hpp>
#include <lacuna/precond/factorisation.hpp>
#include <lacuna/precond/precision_for.hpp>
#include <lacuna/precond/shift.hpp>
#include <lacuna/sparse/automatic.hpp>
#include <lacuna/sparse/matrix.hpp>

namespace lacuna::inline LACUNA_ABI {

/// A way to invert a process's diagonal block roughly. Its constructor fixes the patterns, and `factors`
/// then gives one or more matrices on them for any values. Messages count rows from `first_row`.
template <class M, class T = double>
concept inversion = std::constructible_from<M, const sparsity&, const T*, const factor_options&> &&
                    requires(const M& method, const sparsity& a, const T* values, std::size_t first_row) {
                      { M::name } -> std::convertible_to<std::string_view>;
                      {
                        method.factors(a, values, first_row)
                      } -> std::same_as<std::vector<compressed_rows<T>>>;
                    };

/// z = ... F_1 F_0 r on vectors of `T`, for the factors that `Method` computes in `Factoring` and that are
/// stored in `Format` and `Precision`. Across ranks, each inverts its own diagonal block.
template <class Method, number T, precision Precision = T, number Factoring = T, space Space = serial_space,
          storage_format Format = automatic>
  requires inversion<Method, Factoring>
class approximate_inverse {
  using sum = compute_t<Precision>;

 public:
  using factor = matrix<Format, Precision>;

  /// Throws, naming the row, at a pivot that is zero or not finite.
  template <assembled_operator A>
  explicit approximate_inverse(const A& a, const factor_options& options = {})
      : home_(a.range_space()), options_(options) {
    options_.threads = options.threads == 0 ? home_.threads() : thread_count(options.threads);
    update(a);
  }

  /// Takes new values, and keeps the factors' patterns and formats. If it throws, so does `apply` until an
  /// update succeeds.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square_on(home_, a, Method::name);
    usable_ = false;
    home_.agree([&] {
      detail::within_block(home_.first(), home_.first(), [&] {
        if (!input_) input_.emplace(a.local(), 1);
        buffer<Factoring> copy;
        invert(input_->pattern(), input_->values(a.local(), copy, options_.threads));
      });
    });
    usable_ = true;
  }

  /// r and z may be the same vector.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    run(r, z, [&](std::size_t k, const product<sum>& p) { factors_[k].apply(p); });
  }

  /// z = M^-T r, or with `conjugated` the conjugate transpose.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply_transposed(const R& r, Z&& z, bool conjugated = false) const {
    run(r, z, [&](std::size_t k, const product<sum>& p) {
      factors_[factors_.size() - 1 - k].apply_transposed(p, conjugated);
    });
  }

  /// This process's factors, in the order in which they apply.
  [[nodiscard]] const std::vector<factor>& factors() const { return factors_; }

  /// The share by which the diagonal had to be shifted, or 0.
  [[nodiscard]] double shift() const { return shift_; }

  /// The memory that the factors take.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const factor& f : factors_) total += f.bytes();
    return total;
  }

  [[nodiscard]] const Space& space() const { return home_; }

 private:
  using nth_product = function_ref<void(std::size_t, const product<sum>&)>;

  template <class R, class Z>
  void run(const R& r, Z& z, nth_product multiply) const {
    const detail::applied_to<T> local(home_, r, z);
    if (!usable_) detail::fail<numeric_error>(Method::name, " cannot be applied, since its update failed");
    scratch_.lend(
        [&](buffer<sum>& scratch) { multiply_all(local.r.data(), local.z.data(), scratch.data(), multiply); },
        2 * home_.size());
  }

  void invert(const sparsity& a, const Factoring* values) {
    if (!method_) method_.emplace(a, values, options_);
    std::vector<compressed_rows<Factoring>> made;
    shift_ = detail::retry_with_shift(a, values, options_.shift, [&](const Factoring* shifted) {
      made = method_->factors(a, shifted, home_.first());
      for (const auto& one : made) require_finite(one);
    });
    for (std::size_t k = 0; k < made.size(); ++k) {
      if (k < factors_.size()) {
        factors_[k].update(made[k]);
      } else {
        factors_.emplace_back(std::move(made[k]), matrix_options{.threads = options_.threads});
      }
    }
    scratch_.lend([](buffer<sum>&) {}, 2 * home_.size());
  }

  // Finite pivots are not enough: an entry with no mirror image reaches a factor, but no pivot.
  void require_finite(const compressed_rows<Factoring>& f) const {
    const auto bad = std::ranges::find_if(f.values, [](const Factoring& v) { return !detail::is_finite(v); });
    if (bad == f.values.end()) return;
    const auto next_row =
        std::ranges::upper_bound(f.offsets, static_cast<local_index>(bad - f.values.begin()));
    detail::fail<numeric_error>(Method::name, " met a value that is not finite in row ",
                                home_.first() + static_cast<std::size_t>(next_row - f.offsets.begin()) - 1);
  }

  // The products go back and forth between the halves of `scratch`. Pages that they never reach cost nothing.
  void multiply_all(const T* in, T* out, sum* scratch, nth_product multiply) const {
    constexpr bool converts = !std::same_as<sum, T>;
    const std::size_t size = home_.size();
    sum* spare = scratch;
    const auto take_spare = [&] { return std::exchange(spare, spare == scratch ? scratch + size : scratch); };
    const sum* from = nullptr;
    if constexpr (converts) {
      from = copy(in, take_spare());
    } else {
      from = in == out && factors_.size() == 1 ? copy(in, take_spare()) : in;
    }
    for (std::size_t k = 0; k < factors_.size(); ++k) {
      sum* to = take_spare();
      if constexpr (!converts) to = k + 1 == factors_.size() ? out : to;
      multiply(k, {from, to});
      from = to;
    }
    if constexpr (converts) copy(from, out);
  }

  template <number From, number To>
  To* copy(const From* from, To* to) const {
    const std::size_t size = home_.size();
    detail::for_each_share(
        size, detail::parts_for(size, options_.threads), [=](std::size_t, index_range some) {
          detail::transform_n(from + some.first, some.size(), to + some.first,
                              [](const From& value) { return detail::convert<To>(value); });
        });
    return to;
  }

  Space home_;
  factor_options options_;
  std::optional<detail::factor_input<Factoring>> input_;
  std::optional<Method> method_;
  std::vector<factor> factors_;
  detail::workspaces<buffer<sum>> scratch_;
  double shift_ = 0;
  bool usable_ = false;
};

/// What a function such as `fsai<Storage, Factoring>(A)` returns.
template <class Method, class Storage, class Factoring, assembled_operator A>
using inverse_for = approximate_inverse<Method, value_t<A>, detail::precision_for<Storage, value_t<A>>,
                                        detail::factoring_for<Factoring, value_t<A>>, space_t<A>>;

}  // namespace lacuna::inline LACUNA_ABI
