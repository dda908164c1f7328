// Elimination without fill on a stencil, a run of rows at a time.
#pragma once

#include <vector>

#include <lacuna/precond/eliminate_rows.hpp>

namespace lacuna::inline LACUNA_ABI::detail {

/// With a multiple of an earlier row, its entry on the diagonal `source` is taken from that on `target`.
struct run_step {
  std::size_t source;
  std::size_t target;
};

template <number F>
struct run_scratch {
  buffer<F> values;    // a run, diagonal by diagonal
  std::vector<F*> on;  // where it has each of all diagonals, or null
};

/// The rows of a run all take the same steps, so each step is one loop over vectors. Only the pivots are a
/// recurrence, of a division and a multiply-add per row.
template <number F, precision Precision>
class run_elimination {
  using layout = swept_diagonals<Precision>;
  static constexpr std::size_t stride = row_runs::longest + 8;  // no multiple of a page

 public:
  run_elimination(const elimination<F>& job, const std::vector<std::int32_t>& diagonals, layout& l, layout& u,
                  std::size_t lanes)
      : job_(job),
        diagonals_(diagonals),
        l_(l),
        u_(u),
        middle_(index_of(0)),
        steps_(middle_),
        scratch_(lanes) {
    for (std::size_t d = 0; d < middle_; ++d) {
      for (std::size_t e = middle_ + 1; e < diagonals.size(); ++e) {
        const std::size_t target = index_of(diagonals[d] + diagonals[e]);
        if (target == middle_ || (target != diagonals.size() && !job.diagonal_only))
          steps_[d].push_back({e, target});
      }
    }
    // Only the rows that the lowest diagonal reaches from the lanes are kept, and those stay in the cache.
    const std::size_t reach = static_cast<std::size_t>(-diagonals.front()) + 2 * row_runs::longest;
    if (lanes > 1) lead_ = (lanes + 2) * (l.groups() * reach / job.pattern.rows + 64);
    std::size_t apart = 0;
    for (std::size_t run = 0; run < l.groups(); ++run)
      apart = std::max(apart, l.first_row(std::min(run + lead_, l.groups())) - l.first_row(run));
    ring_ = round_up(std::min(reach + apart, job.pattern.rows), 512);
    finished_.resize((diagonals.size() - middle_) * (ring_ + stride));
    for (scratch& s : scratch_)
      s = {buffer<F>(diagonals.size() * stride), std::vector<F*>(diagonals.size() + 1)};
  }

  /// The most runs that one lane may get ahead of another.
  [[nodiscard]] std::size_t lead() const { return lead_; }

  void eliminate(std::size_t lane, index_range runs) {
    scratch& s = scratch_[lane];
    for (std::size_t run = runs.first; run < runs.last; ++run) {
      const index_range rows = l_.runs().rows(run);
      const auto offsets = l_.runs().offsets(run);
      const std::size_t below = l_.runs().offsets(run, lower).size();
      std::ranges::fill(s.on, nullptr);
      for (std::size_t k = 0, d = 0; k < offsets.size(); ++k) {
        while (diagonals_[d] != offsets[k]) ++d;
        s.on[d] = s.values.data() + k * stride;
      }
      transpose(job_.values + job_.pattern.offsets[rows.first], rows.size(), offsets.size(), s.values.data());
      // Rows that are worked on together meet only through the diagonal beside the main one.
      const bool is_chain = below != 0 && offsets[below - 1] == -1 && index_of(2) == diagonals_.size();
      const std::size_t far = below - (is_chain ? 1 : 0);
      const std::size_t together = far == 0 ? rows.size() : static_cast<std::size_t>(-offsets[far - 1]);
      for_each_piece(rows, together,
                     [&](index_range some) { eliminate_rows(s, rows.first, some, is_chain); });
      l_.store(run, s.values.data(), stride);
      u_.store(run, s.values.data() + (below + 1) * stride, stride);
      require_finite(l_, {run, run + 1});
      require_finite(u_, {run, run + 1});
    }
  }

 private:
  using step = run_step;
  using scratch = run_scratch<F>;

  [[nodiscard]] std::size_t index_of(std::int32_t offset) const {
    return static_cast<std::size_t>(std::ranges::find(diagonals_, offset) - diagonals_.begin());
  }

  /// The inverted pivots on the main diagonal, and right of it D^-1 U with zeros where a row has no entry.
  F* finished(std::size_t diagonal, std::size_t place) {
    return finished_.data() + (diagonal - middle_) * (ring_ + stride) + place;
  }

  static void transpose(const F* from, std::size_t rows, std::size_t length, F* to) {
    std::size_t r = 0;
    for (; r + 4 <= rows; r += 4, from += 4 * length) {
      const std::array<std::size_t, 4> starts{0, length, 2 * length, 3 * length};
      for (std::size_t k = 0; k < length; ++k) {
        prefetch_ahead(from + 4 * k);
        pack<F, 4>::gather(from + k, starts.data()).store(to + k * stride + r);
      }
    }
    for (; r < rows; ++r, from += length) {
      for (std::size_t k = 0; k < length; ++k) to[k * stride + r] = from[k];
    }
  }

  void eliminate_rows(const scratch& s, std::size_t run_start, index_range rows, bool is_chain) {
    const index_range all{0, rows.size()};
    const std::size_t place = rows.first % ring_;
    const auto own = [&](std::size_t d) { return vector_ref{s.on[d] + (rows.first - run_start)}; };
    const auto earlier = [&](std::size_t d, std::size_t source) {
      const std::size_t at = moved(place, diagonals_[d]);
      return vector_ref<const F>{finished(source, at < ring_ ? at : at + ring_)};
    };
    const auto take = [&](std::size_t d, step next) {
      if (s.on[next.target] == nullptr) return;
      for_each_lanes<F>(all, [to = own(next.target), w = own(d), u = earlier(d, next.source)](auto i) {
        to[i] -= w[i] * u[i];
      });
    };
    const auto divide = [&](std::size_t d, vector_ref<const F> inverses) {
      for_each_lanes<F>(all, [w = own(d), inverses](auto i) { w[i] = w[i] * inverses[i]; });
    };
    const auto publish = [&](std::size_t d) {
      if (s.on[d] == nullptr) {
        std::fill_n(finished(d, place), rows.size(), F(0));
      } else {
        for_each_lanes<F>(all, [to = vector_ref{finished(d, place)}, w = own(d)](auto i) { to[i] = w[i]; });
      }
      wrap(d, {place, place + rows.size()});
    };

    const std::size_t beside = middle_ - 1;
    for (std::size_t d = 0; d < (is_chain ? beside : middle_); ++d) {
      if (s.on[d] == nullptr) continue;
      for (const step next : steps_[d]) take(d, next);
      divide(d, earlier(d, middle_));
    }
    const bool is_linked = is_chain && index_of(1) != diagonals_.size();
    F* const pivots = own(middle_).data;
    if (is_linked) pivots[0] -= times(*own(beside).data, *earlier(beside, middle_ + 1).data);
    if (is_linked && s.on[middle_ + 1] != nullptr) {
      invert_pivots<true>(rows, pivots, own(beside).data, own(middle_ + 1).data);
    } else {
      invert_pivots<false>(rows, pivots, nullptr, nullptr);
    }
    publish(middle_);
    // From the right, since a row takes each entry of the row above from its own one diagonal further left.
    auto chained = is_chain ? steps_[beside].size() : 0;
    for (std::size_t d = diagonals_.size() - 1; d > middle_; --d) {
      if (chained != 0 && steps_[beside][chained - 1].target == d) take(beside, steps_[beside][--chained]);
      if (s.on[d] != nullptr) divide(d, {pivots});
      publish(d);
    }
    if (is_chain) divide(beside, earlier(beside, middle_));
  }

  /// p_r -= left_r right_{r-1} / p_{r-1} if `Linked`, and then p_r = 1 / p_r.
  template <bool Linked>
  void invert_pivots(index_range rows, F* pivots, const F* left, const F* right) {
    auto* const stored = &u_.inverse_slot(rows.first);
    F pivot = pivots[0];
    for (std::size_t r = 0; r < rows.size(); ++r) {
      if (r != 0) pivot = Linked ? pivots[r] - times(left[r], right[r - 1] / pivot) : pivots[r];
      pivots[r] = job_.invert(pivot, rows.first + r, stored[r]);
    }
  }

  /// The ring's start is repeated after its end, so that any run of it can be read in one piece.
  void wrap(std::size_t d, index_range places) {
    if (ring_ >= job_.pattern.rows) return;
    if (places.last > ring_) std::copy(finished(d, ring_), finished(d, places.last), finished(d, 0));
    const index_range start = intersection(places, {0, row_runs::longest});
    std::copy_n(finished(d, start.first), start.size(), finished(d, ring_ + start.first));
  }

  const elimination<F>& job_;
  const std::vector<std::int32_t>& diagonals_;
  layout& l_;
  layout& u_;
  std::size_t middle_;
  std::vector<std::vector<step>> steps_;  // for each diagonal of L
  std::vector<scratch> scratch_;
  std::size_t lead_ = 0;
  std::size_t ring_ = 0;
  buffer<F> finished_;
};

}  // namespace lacuna::inline LACUNA_ABI::detail
