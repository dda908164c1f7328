// A dense reference laid out in memory as a user might hold it, with gaps that must stay untouched.
#pragma once

#include <vector>

#include <lacuna/dense/dense_view.hpp>

#include "support/dense_reference.hpp"
#include "support/systems.hpp"

namespace support {

inline dense_reference<wide> exact_dense(std::size_t rows, std::size_t cols, bool complex,
                                         std::uint64_t seed) {
  dense_reference<wide> out(rows, cols);
  out.elements = right_hand_side(rows * cols, complex, seed);
  return out;
}

template <class T>
class padded_matrix {
 public:
  padded_matrix(const dense_reference<wide>& a, lacuna::order layout, std::size_t gap)
      : memory_((a.rows + gap) * (a.cols + gap), T(filler)),
        view_(memory_.data(), a.rows, a.cols, layout,
              (layout == lacuna::order::row_major ? a.cols : a.rows) + gap) {
    for (std::size_t k = 0; k < a.elements.size(); ++k)
      view_(k / a.cols, k % a.cols) = narrowed<T>(a.elements[k]);
  }

  [[nodiscard]] lacuna::dense_view<T> view() const { return view_; }

  /// What it now holds, or a 0 x 1000 matrix if a gap was written to.
  [[nodiscard]] dense_reference<wide> read() && {
    dense_reference<wide> out(view_.rows(), view_.cols());
    for (std::size_t k = 0; k < out.elements.size(); ++k)
      out.elements[k] = widened(std::exchange(view_(k / out.cols, k % out.cols), T(filler)));
    return memory_ == std::vector<T>(memory_.size(), T(filler)) ? out : dense_reference<wide>(0, 1000);
  }

 private:
  static constexpr float filler = 777;

  std::vector<T> memory_;
  lacuna::dense_view<T> view_;
};

}  // namespace support
