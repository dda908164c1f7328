// SuperLU as a direct solver or a preconditioner. Link with -lsuperlu, as the Meson dependency does if it was
// found.
#pragma once

#include <superlu/slu_ddefs.h>
#include <superlu/slu_zdefs.h>

#include <complex>
#include <memory>
#include <utility>
#include <vector>

#include <lacuna/ordering/matching.hpp>

namespace lacuna::inline LACUNA_ABI {

/// The LU factors, with partial pivoting, of a matrix or of each rank's diagonal block. Make one with
/// `superlu(A)`.
template <number T, space Space = serial_space>
  requires std::same_as<real_t<T>, double>
class superlu_factors {
 public:
  template <assembled_operator A>
  explicit superlu_factors(const A& a) : home_(a.range_space()) {
    update(a);
  }

  /// Factors anew, since the pivots follow the values. An error leaves all as it was.
  template <assembled_operator A>
  void update(const A& a) {
    detail::require_square_on(home_, a, "superlu");
    std::shared_ptr<factors> fresh;
    home_.agree([&] {
      if (home_.size() != 0) fresh = factor(a.local().to_rows());
    });
    lu_ = std::move(fresh);
  }

  /// Solves A x = b. b and x may be the same vector.
  template <vector_of<T> B, output_vector_of<T> X>
  void solve(const B& b, X&& x) const {
    run(TRANS, b, x, false);
  }

  /// The same, as a preconditioner.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply(const R& r, Z&& z) const {
    solve(r, z);
  }

  /// z = A^-T r, or with `conjugated` the conjugate transpose.
  template <vector_of<T> R, output_vector_of<T> Z>
  void apply_transposed(const R& r, Z&& z, bool conjugated = false) const {
    run(NOTRANS, r, z, conjugated);
  }

  /// The entries of this process's L and U.
  [[nodiscard]] std::size_t entries() const {
    if (!lu_) return 0;
    return static_cast<std::size_t>(static_cast<const SCformat*>(lu_->l.Store)->nnz) +
           static_cast<std::size_t>(static_cast<const NCformat*>(lu_->u.Store)->nnz);
  }
  [[nodiscard]] const Space& space() const { return home_; }

 private:
  static constexpr Dtype_t type = complex_number<T> ? SLU_Z : SLU_D;

  // The factors are those of the transpose, whose columns are A's rows.
  template <class B, class X>
  void run(trans_t form, const B& b, X& x, bool conjugated) const {
    const std::span<const T> in = detail::local_operand(home_, b, "b", "the factors");
    const std::span<T> out = detail::local_operand(home_, x, "x", "the factors");
    if (!lu_) return;
    const auto same_or_conjugate = [conjugated](const T& value) {
      return detail::conjugate_if(conjugated, value);
    };
    std::ranges::transform(in, out.begin(), same_or_conjugate);
    const auto size = static_cast<int>(out.size());
    DNformat values{size, out.data()};
    SuperMatrix column{SLU_DN, type, SLU_GE, size, 1, &values};
    statistics counted;
    int info = 0;
    (complex_number<T> ? zgstrs : dgstrs)(form, &lu_->l, &lu_->u, lu_->columns.data(), lu_->rows.data(),
                                          &column, &counted, &info);
    if (conjugated) std::ranges::transform(out, out.begin(), same_or_conjugate);
  }

  struct statistics : SuperLUStat_t {
    statistics() : SuperLUStat_t{} { StatInit(this); }
    statistics(const statistics&) = delete;
    statistics& operator=(const statistics&) = delete;
    ~statistics() { StatFree(this); }
  };

  struct factors {
    SuperMatrix l{};
    SuperMatrix u{};
    std::vector<int> columns;
    std::vector<int> rows;

    explicit factors(std::size_t size) : columns(size), rows(size) {}
    factors(const factors&) = delete;
    factors& operator=(const factors&) = delete;
    ~factors() {
      if (l.Store != nullptr) Destroy_SuperNode_Matrix(&l);
      if (u.Store != nullptr) Destroy_CompCol_Matrix(&u);
    }
  };

  [[nodiscard]] std::shared_ptr<factors> factor(compressed_rows<T> a) const {
    if (!std::in_range<int>(a.entries())) detail::fail<limit_error>("SuperLU takes fewer than 2^31 entries");
    // SuperLU reads outside its arrays if the pattern alone is singular, or an entry is not finite.
    detail::match_rows(a, home_.threads(), home_.first());
    const auto size = static_cast<int>(a.rows);
    NCformat arrays{static_cast<int>(a.entries()), a.values.data(), reinterpret_cast<int*>(a.columns.data()),
                    reinterpret_cast<int*>(a.offsets.data())};
    SuperMatrix given{SLU_NC, type, SLU_GE, size, size, &arrays};
    superlu_options_t options{};
    set_default_options(&options);
    auto made = std::make_shared<factors>(a.rows);
    std::vector<int> tree(a.rows);
    get_perm_c(options.ColPerm, &given, made->columns.data());
    SuperMatrix ordered{};
    sp_preorder(&options, &given, made->columns.data(), tree.data(), &ordered);
    GlobalLU_t work{};
    statistics counted;
    int info = 0;
    (complex_number<T> ? zgstrf : dgstrf)(&options, &ordered, sp_ienv(2), sp_ienv(1), tree.data(), nullptr, 0,
                                          made->columns.data(), made->rows.data(), &made->l, &made->u, &work,
                                          &counted, &info);
    Destroy_CompCol_Permuted(&ordered);
    if (info > size) detail::fail<limit_error>("SuperLU ran out of memory");
    if (info != 0) {
      const auto row =
          static_cast<std::size_t>(std::ranges::find(made->columns, info - 1) - made->columns.begin());
      detail::fail<numeric_error>("superlu met a zero pivot in row ", home_.first() + row,
                                  "; the matrix is singular");
    }
    return made;
  }

  Space home_;
  std::shared_ptr<factors> lu_;
};

/// SuperLU's factors of A. Across ranks they are those of the diagonal blocks; `gathered` factors the whole.
template <assembled_operator A>
superlu_factors<value_t<A>, space_t<A>> superlu(const A& a) {
  return superlu_factors<value_t<A>, space_t<A>>(a);
}

}  // namespace lacuna::inline LACUNA_ABI
