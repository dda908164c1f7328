// The exact triangular solve of many ranks.
#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <lacuna/mpi/coupling.hpp>
#include <lacuna/mpi/distributed_vector.hpp>
#include <lacuna/mpi/halo.hpp>
#include <lacuna/mpi/row_sources.hpp>
#include <lacuna/mpi/wavefront.hpp>
#include <lacuna/triangular/triangular.hpp>

namespace lacuna::inline LACUNA_ABI {

// Only a wrong policy comes here, to be named in one line.
template <class Format, class Precision = double, class Comm = comm::overlap>
class distributed_triangular
    : public detail::stand_in<distributed_triangular, detail::checked_format<Format>,
                              detail::checked_precision<Precision>, detail::checked_comm<Comm>> {
  using distributed_triangular::stand_in::stand_in;
};

/// One triangle of a square matrix whose rows are split among ranks. Each rank solves the rows whose inputs
/// have arrived, and `Comm` passes on a batch of results while it solves the next.
///
///     distributed_triangular<csr, double, comm::overlap> L(A, lower);
///     L.solve(b, x);
///
/// Constructors, `update` and `solve` are collective, and what one rank finds wrong is thrown on all.
template <storage_format Format, precision Precision, comm_policy Comm>
class distributed_triangular<Format, Precision, Comm> {
  using T = compute_t<Precision>;
  using block_type = triangular<Format, Precision, detail::kept_tasks>;

 public:
  using value_type = T;

  /// Takes the `side` triangle of a distributed matrix, and ignores the rest.
  template <distributed_sparse A>
  distributed_triangular(const A& a, triangle side, diagonal_kind kind = stored_diagonal,
                         const matrix_options& options = {})
      : distributed_triangular(square_space(a), a, side, kind, options) {}

  /// The same from triplets in global indices or from `csr_rows`.
  template <row_source Source>
  distributed_triangular(const partition& rows, const Source& mine, triangle side,
                         diagonal_kind kind = stored_diagonal, matrix_options options = {})
      : rows_(rows), side_(side) {
    rows.require_agreed("rows");
    rows.group().require_same_everywhere(2 * std::size_t{side == upper} + std::size_t{kind == unit_diagonal},
                                         "the triangle or its diagonal");
    if (options.threads == 0) options.threads = rows.threads();
    const auto own = collect(mine);
    using U = typename decltype(own)::value_type;
    std::optional<detail::compact_block<U>> coupled;
    rows_.agree([&] {
      within_block([&] { local_.emplace(own.local, side, kind, options, rows_.first()); });
      coupled = detail::compact_block<U>::settled(own.coupled, options);
    });
    const auto rows_of = [&](std::size_t task) { return local_->rows_of(local_->schedule().rows[task]); };
    plan_.emplace(rows_, side, local_->schedule(), rows_of, *coupled);
    rows_.agree([&] { lay_out(own, coupled->cols, options); });
    connect(options.comm);
  }

  /// Takes new values on the same pattern, and keeps the timetable. An error leaves all as it was.
  template <row_source Source>
  void update(const Source& mine) {
    const auto own = collect(mine);
    std::optional<block_type> fresh;
    std::vector<typename detail::coupling<Precision>::new_values> values;
    rows_.agree([&] {
      fresh = local_;
      within_block([&] { fresh->update(own.local); });
      auto parts = by_stage(own);
      for (const auto& [number, s] : stages_) values.push_back(s.coupled.prepare_update(parts(number)));
    });
    local_ = std::move(fresh);
    for (std::size_t k = 0; auto& [number, s] : stages_) s.coupled.commit_update(values[k++]);
  }

  /// Solves for x. b and x may be the same vector.
  template <vector_of<T> B, output_vector_of<T> X>
  void solve(const B& b, X&& x) const {
    const T* const in = detail::checked_part(rows_, b, "b", "the triangle").data();
    T* const out = detail::checked_part(rows_, x, "x", "the triangle").data();
    detail::require_same_or_apart(b, x, "b and x");
    const detail::computing timer(rows_.group().counters());
    for (auto& [number, next] : stages_) {
      stage& s = next;
      if (!s.link) {
        work(s, in, out);
        continue;
      }
      std::ranges::transform(plan_->sent_in(number), leaving_.begin(),
                             [out](std::size_t i) { return out[i]; });
      const T* arrived = s.link->fetch(leaving_.data(), false, [&] { work(s, in, out); });
      for (const local_index ghost : s.arriving) ghosts_[ghost] = *arrived++;
    }
  }

  [[nodiscard]] std::size_t rows() const { return rows_.global_size(); }
  [[nodiscard]] triangle side() const { return side_; }
  [[nodiscard]] const partition& space() const { return rows_; }
  [[nodiscard]] distributed_vector<T> make_vector(const T& value = T(0)) const {
    return distributed_vector<T>(rows_, value);
  }

  /// The stages of a solve over all ranks, and those in which this rank solves rows.
  [[nodiscard]] std::size_t stages() const { return plan_->stages(); }
  [[nodiscard]] std::size_t busy_stages() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(stages_, [](const auto& each) { return !each.second.runs.empty(); }));
  }

 private:
  struct run {
    index_range groups;
    bool in_place;  // since b must first take in what other ranks add
  };

  struct stage {
    std::vector<run> runs;
    detail::coupling<Precision> coupled;
    std::vector<local_index> read;  // the ghosts that its rows need
    std::optional<detail::halo<T, Comm>> link;
    std::vector<local_index> arriving;
  };

  template <distributed_sparse A>
  static const partition& square_space(const A& a) {
    detail::require_square(a.rows(), a.cols(), "a triangular solve");
    return a.range_space();
  }

  template <row_source Source>
  [[nodiscard]] auto collect(const Source& mine) const {
    auto own = detail::collect_rows<detail::assembly_t<typename Source::value_type, T>>(rows_, rows_, mine);
    std::erase_if(own.coupled, [&](const auto& e) { return (e.col < e.row) != (side_ == lower); });
    return own;
  }

  void within_block(function_ref<void()> step) const {
    detail::within_block(rows_.first(), rows_.first(), step);
  }

  /// A function that hands out the couplings of each stage's rows.
  template <number U>
  [[nodiscard]] auto by_stage(const detail::own_rows<U>& own) const {
    std::map<std::size_t, detail::global_edits<U>> parts;
    for (const auto& e : own.coupled)
      parts[plan_->stage_of_task(plan_->task_of(e.row - rows_.first()))].push_back(e);
    return [parts = std::move(parts), block = own.block](std::size_t number) mutable {
      return detail::own_rows<U>{block, {}, std::move(parts[number])};
    };
  }

  template <number U>
  void lay_out(const detail::own_rows<U>& own, const detail::index_set& ghosts,
               const matrix_options& options) {
    const detail::sweep_tasks& tasks = local_->schedule();
    std::vector<bool> is_coupled(tasks.size());
    for (const auto& e : own.coupled) is_coupled[plan_->task_of(e.row - rows_.first())] = true;
    for (std::size_t t = 0; t < tasks.size(); ++t) {
      std::vector<run>& runs = stages_[plan_->stage_of_task(t)].runs;
      if (!runs.empty() && plan_->stage_of_task(t - 1) == plan_->stage_of_task(t) &&
          is_coupled[t - 1] == is_coupled[t]) {
        index_range& last = runs.back().groups;
        last = {std::min(last.first, tasks.rows[t].first), std::max(last.last, tasks.rows[t].last)};
      } else {
        runs.push_back({tasks.rows[t], is_coupled[t]});
      }
    }
    auto parts = by_stage(own);
    for (auto& [number, s] : stages_) {
      s.coupled = {parts(number), options};
      for (const std::size_t col : s.coupled.ghosts())
        s.read.push_back(detail::to_local(ghosts.place_of(col)));
    }
    ghosts_.resize(ghosts.size());
    needed_.resize(ghosts.size());
  }

  // Each stage's results are a short vector of their own, which any policy can move.
  void connect(const std::string& policy_name) {
    std::map<std::size_t, std::vector<std::pair<std::size_t, std::size_t>>> owners_and_places;
    rows_.agree([&] {
      plan_->for_each_arrival([&](std::size_t ghost, std::size_t owner, detail::wavefront::departure left) {
        stages_[left.stage].arriving.push_back(detail::to_local(ghost));
        owners_and_places[left.stage].emplace_back(owner, left.place);
      });
    });
    for (std::size_t number = 0; number < plan_->stages(); ++number) {
      const partition senders = partition::from_local_size(rows_.group(), plan_->sent_in(number).size());
      if (senders.global_size() == 0) continue;
      std::vector<std::size_t> wanted;
      rows_.agree([&] {
        for (const auto& [owner, place] : owners_and_places[number])
          wanted.push_back(senders.owned_by(owner).first + place);
        leaving_.resize(std::max(leaving_.size(), senders.size()));
        stages_[number];
      });
      stage& s = stages_[number];
      s.link.emplace(senders, wanted, policy_name);
      // So that a rank need not keep the stages of all the others.
      constexpr bool is_pairwise = requires { requires Comm::exchange::is_pairwise; };
      if (is_pairwise && wanted.empty() && senders.size() == 0) s.link.reset();
      if (!s.link && s.runs.empty()) stages_.erase(number);
    }
  }

  void work(stage& s, const T* b, T* x) const {
    for (const run& r : s.runs) {
      const index_range rows = r.in_place && b != x ? local_->rows_of(r.groups) : index_range{};
      std::copy_n(b + rows.first, rows.size(), x + rows.first);
    }
    if (!s.read.empty()) {
      std::ranges::transform(s.read, needed_.begin(), [this](std::size_t ghost) { return ghosts_[ghost]; });
      s.coupled.multiply(needed_.data());
      s.coupled.add_to(s.coupled.within({0, rows_.size()}), {T(-1), nullptr, T(1), x, x});
    }
    for (const run& r : s.runs) local_->solve_groups(r.groups, r.in_place ? x : b, x);
  }

  partition rows_;
  triangle side_;
  std::optional<block_type> local_;
  std::optional<detail::wavefront> plan_;
  // Solves are collective, so they come one at a time and can share the buffers in these.
  mutable std::map<std::size_t, stage> stages_;
  mutable buffer<T> ghosts_;
  mutable buffer<T> needed_;
  mutable buffer<T> leaving_;
};

}  // namespace lacuna::inline LACUNA_ABI
