// Products and CG under each policy, as an ordinary MPI program. Rank 0 prints a line of JSON for each
// result.
//
//     policies names
//     policies link
//     policies rehearse FORMAT PROBLEM REDUCTION
//     policies time FORMAT PROBLEM REDUCTION POLICY STEPS PACES...
//
// FORMAT is csr or automatic. POLICY is a name, or "narrow" for overlap with ghosts in float. PACES are the
// four times that `rehearse` prints, with commas between them; each set gives a result.
#include <iomanip>
#include <iostream>
#include <optional>
#include <sstream>

#include <lacuna/mpi.hpp>

#include "heap.hpp"
#include "pacing.hpp"
#include "problems.hpp"

namespace lc = lacuna;

namespace cluster {
namespace {

using figures = std::vector<std::pair<std::string, double>>;

/// Collective: prints each figure's largest value over the ranks.
void report(const lc::mpi::communicator& world, const figures& mine) {
  std::vector<double> largest;
  for (const auto& figure : mine) largest.push_back(figure.second);
  world.max(std::span(largest));
  if (world.rank() != 0) return;
  for (std::size_t k = 0; k < mine.size(); ++k)
    std::cout << (k == 0 ? "{" : ", ") << std::quoted(mine[k].first) << ": " << std::setprecision(17)
              << largest[k];
  std::cout << "}" << std::endl;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The medians over the first `steps` exchanges since `paced::begin`.
pace observed(std::size_t steps) {
  std::vector<double> hidden;
  std::vector<double> whole;
  for (std::size_t k = 0; k + 1 < steps; ++k) {
    hidden.push_back(paced::finishes.at(k) - paced::starts.at(k));
    whole.push_back(paced::starts.at(k + 1) - paced::starts.at(k));
  }
  return {median(hidden), median(whole) - median(hidden)};
}

/// A user's reduction with one latency in place of log2 p: every rank sends its share to every other.
struct direct {
  static void sum(const lc::mpi::communicator& group, const lc::mpi::partial_sums& values) {
    const std::size_t size = values.bytes().size();
    std::vector<std::byte> all(group.size() * size);
    const auto share_of = [&](std::size_t rank) { return std::span(all).subspan(rank * size, size); };
    std::ranges::copy(values.bytes(), share_of(group.rank()).begin());
    lc::mpi::messages post(group, lc::mpi::communicator::one_off_tag);
    for (std::size_t step = 1; step < group.size(); ++step) {
      const std::size_t from = (group.rank() + group.size() - step) % group.size();
      post.receive(share_of(from), from);
      post.send(share_of(group.rank()), (group.rank() + step) % group.size());
    }
    post.run_once();
    std::ranges::copy(share_of(0), values.bytes().begin());
    for (std::size_t rank = 1; rank < group.size(); ++rank) values.add(share_of(rank));
  }
};

lc::partition reducing(const lc::partition& split, const std::string& name) {
  if (name == "allreduce") return split;
  if (name == "reproducible") return split.with_reduction<lc::reduce::reproducible>();
  if (name == "master") return split.with_reduction<lc::reduce::master>();
  if (name == "ring") return split.with_reduction<lc::reduce::ring>();
  if (name == "direct") return split.with_reduction<direct>();
  throw std::invalid_argument("there is no reduction called " + name);
}

/// Small whole numbers, so that a product with them is exact, with ghosts in `float` too.
double known_element(std::size_t i) {
  return static_cast<double>(1 + i * 2'654'435'761 % 1021);
}

/// A rank's rows, and their product with the known vector by a plain loop.
struct input {
  std::optional<rows> arrays;
  lc::partition split;
  std::vector<float> expected;

  input(const lc::mpi::communicator& world, const std::string& name)
      : arrays(problem(name, world.rank(), world.size())),
        split(lc::partition::from_local_size(world, arrays->size())),
        expected(arrays->size()) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      for (std::size_t k = arrays->offsets[i]; k < arrays->offsets[i + 1]; ++k)
        expected[i] += arrays->values[k] * static_cast<float>(known_element(arrays->columns[k]));
    }
  }

  template <class Format, class Comm>
  [[nodiscard]] auto assemble(const std::string& policy, const std::string& reduction) const {
    return lc::distributed_matrix<Format, double, Comm>(
        reducing(split, reduction), lc::csr_rows(arrays->offsets, arrays->columns, arrays->values),
        {.comm = policy});
  }
};

/// The rank with the most ghosts times its own work, while the others wait. The quickest of some rounds
/// counts.
template <class Format>
void rehearse(const lc::mpi::communicator& world, input given, const std::string& reduction) {
  constexpr std::size_t steps = 12;
  constexpr double patience_seconds = 0.25;
  const auto A = given.assemble<Format, paced>("overlap", reduction);
  given.arrays.reset();
  const std::size_t ghosts = A.ghosts().size();
  const auto counts = world.all_gather<std::size_t>({&ghosts, 1});
  pace product;
  pace iteration;
  const auto keep_quicker = [](pace& best) {
    const pace last = observed(steps);
    if (best.hidden == 0 || last.hidden + last.exposed < best.hidden + best.exposed) best = last;
  };
  if (std::ranges::max_element(counts) == counts.begin() + static_cast<std::ptrdiff_t>(world.rank())) {
    rehearsing = true;
    auto b = A.make_vector();
    auto x = A.make_vector();
    b.generate(known_element);
    for (const double end = MPI_Wtime() + patience_seconds; MPI_Wtime() < end;) {
      paced::begin({});
      for (std::size_t k = 0; k < steps; ++k) lc::multiply(A, b, x);
      keep_quicker(product);
      std::ranges::fill(x.local(), 0.0);
      paced::begin({});
      lc::cg(A, b, x, {.rtol = 0, .max_iterations = steps});
      keep_quicker(iteration);
    }
    rehearsing = false;
  }
  report(world, {{"product_hidden", product.hidden},
                 {"product_exposed", product.exposed},
                 {"cg_hidden", iteration.hidden},
                 {"cg_exposed", iteration.exposed}});
}

struct paces {
  pace product;
  pace iteration;

  explicit paces(std::string words) {
    std::ranges::replace(words, ',', ' ');
    std::istringstream in(words);
    in >> product.hidden >> product.exposed >> iteration.hidden >> iteration.exposed;
    if (!in) throw std::invalid_argument("cannot read the paces " + words);
    product.ghosts = product.exposed;
    iteration.ghosts = std::min(product.exposed, iteration.exposed);
  }
};

/// `steps` iterations of CG, and one product fewer. `setup` is what building A added to the heap.
template <class Matrix>
void measure(const Matrix& A, const std::vector<float>& expected, heap_count setup, const paces& wanted,
             std::size_t steps) {
  const lc::mpi::communicator& world = A.range_space().group();
  const std::ptrdiff_t assembled = heap.peak = heap.now;
  auto b = A.make_vector();
  auto x = A.make_vector();
  b.generate(known_element);
  paced::begin(wanted.iteration);
  const lc::result solved = lc::cg(A, b, x, {.rtol = 0, .max_iterations = steps});
  const pace iteration = observed(steps);
  const std::ptrdiff_t solving = setup.now + heap.peak - assembled;

  // The timed products are also the checks: of A b, and of x'A x = x'b, which holds for every iterate of CG.
  auto y = A.make_vector();
  auto z = A.make_vector();
  paced::begin(wanted.product);
  world.barrier();
  const lc::mpi::counters counted = world.counters();
  const double start = MPI_Wtime();
  for (std::size_t k = 1; k < steps; ++k) k == 1 ? lc::multiply(A, x, z) : lc::multiply(A, b, y);
  const double seconds = MPI_Wtime() - start;
  const lc::mpi::counters sent = world.counters() - counted;
  const auto each = [&](auto total) { return static_cast<double>(total) / static_cast<double>(steps - 1); };
  report(world, {{"product", each(seconds)},
                 {"cg", iteration.hidden + iteration.exposed},
                 {"messages", each(sent.messages)},
                 {"bytes", each(sent.bytes)},
                 {"setup_heap", setup.peak},
                 {"matrix_heap", setup.now},
                 {"solve_heap", solving},
                 {"wrong_product", !std::ranges::equal(y.local(), expected)},
                 {"iterations", solved.iterations},
                 {"residual", solved.relative_residual},
                 {"energy_error", std::abs(lc::dot(x, z) / lc::dot(x, b) - 1)}});
}

template <class Format, class Comm>
void time_policy(input given, const std::string& policy, const std::vector<std::string>& words) {
  const std::size_t steps = std::stoul(words.at(5));
  if (steps < 3) throw std::invalid_argument("the checks need at least 3 steps");
  paced::begin(paces(words.at(6)).product);
  const std::ptrdiff_t before = heap.peak = heap.now;
  const auto A = given.assemble<Format, Comm>(policy, words[3]);
  const heap_count setup{heap.now - before, heap.peak - before};
  given.arrays.reset();
  for (std::size_t k = 6; k < words.size(); ++k) measure(A, given.expected, setup, paces(words[k]), steps);
}

template <class Format>
void run_problem(const lc::mpi::communicator& world, const std::vector<std::string>& words) {
  input given(world, words.at(2));
  if (words[0] == "rehearse") return rehearse<Format>(world, std::move(given), words.at(3));
  if (words.at(4) == "narrow") return time_policy<Format, paced_float>(std::move(given), "overlap", words);
  time_policy<Format, paced>(std::move(given), words[4], words);
}

void run(const std::vector<std::string>& words) {
  const lc::mpi::communicator world(MPI_COMM_WORLD);
  if (words.at(0) == "names") {
    for (const auto name : lc::comm::named::names) report(world, {{std::string(name), 0}});
  } else if (words[0] == "link") {
    constexpr std::size_t megabyte = 1 << 20;
    const auto seconds = lc::mpi::ping_pong(world, 1 - world.rank(), megabyte);
    report(world, {{"latency", seconds(1)}, {"bandwidth", 8 * megabyte / (seconds(megabyte) - seconds(1))}});
  } else {
    (words.at(1) == "csr" ? run_problem<lc::csr> : run_problem<lc::automatic>)(world, words);
  }
}

}  // namespace
}  // namespace cluster

int main(int argc, char** argv) {
  const lc::mpi::environment mpi(argc, argv);
  try {
    cluster::run({argv + 1, argv + argc});
  } catch (const std::exception& e) {
    std::cerr << "policies: " << e.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
}
