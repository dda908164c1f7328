// PETSc's ways to assemble across ranks. The parameter says which entries are off their rank.
#include "../harness/off_rank.hpp"
#include "petsc.hpp"

namespace {

struct state {
  bench::workload a;
  bench::share rows = bench::own_share(a.rows, a.block);
  bench::share cols = bench::own_share(a.cols, a.block);
  std::vector<PetscInt> i;
  std::vector<PetscInt> j;
  std::vector<double> values;
  std::array<std::vector<PetscInt>, 2> spent;    // copies of i and j, which PETSc may overwrite
  std::array<std::vector<PetscInt>, 2> lengths;  // of each row, inside and outside the diagonal block
  Mat A = nullptr;

  explicit state(const bench::job& job) : a(job.matrix) {
    for (const bench::entry& e : bench::dealt_entries(a, job.parameter)) {
      i.push_back(e.i);
      j.push_back(e.j);
      values.push_back(e.a);
    }
    lengths.fill(std::vector<PetscInt>(rows.size));
    a.for_each_entry(rows.first, rows.first + rows.size, [&](std::size_t row, std::size_t col, double) {
      ++lengths[col - cols.first < cols.size ? 0 : 1][row - rows.first];
    });
  }
  state(const state&) = delete;
  state& operator=(const state&) = delete;
  ~state() { MatDestroy(&A); }

  void reset() {
    check(MatDestroy(&A));
    spent = {i, j};
  }

  void create() {
    check(MatCreate(PETSC_COMM_WORLD, &A));
    check(MatSetSizes(A, as_index(rows.size), as_index(cols.size), as_index(a.rows), as_index(a.cols)));
    check(MatSetType(A, MATAIJ));
  }

  void by_coordinates() {
    create();
    check(MatSetPreallocationCOO(A, static_cast<PetscCount>(i.size()), spent[0].data(), spent[1].data()));
    update();
  }
  void update() const { check(MatSetValuesCOO(A, values.data(), INSERT_VALUES)); }

  /// One call for each run of entries in a row. The exact lengths of the rows are a gift, off the clock.
  void by_rows(bool preallocated) {
    create();
    if (preallocated)
      check(MatXAIJSetPreallocation(A, 1, lengths[0].data(), lengths[1].data(), nullptr, nullptr));
    add_values();
  }
  void add_values() {
    for (std::size_t first = 0, last = 0; first < i.size(); first = last) {
      while (last < i.size() && i[last] == i[first]) ++last;
      check(MatSetValues(A, 1, &i[first], as_index(last - first), &j[first], &values[first], ADD_VALUES));
    }
    check(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    check(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  }

  [[nodiscard]] bench::findings inspect() const {
    Vec x = nullptr;
    Vec y = nullptr;
    check(MatCreateVecs(A, &x, &y));
    assign(x, bench::operand(cols.size, cols.first));
    check(MatMult(A, x, y));
    const double error = bench::product_error(a, local_part(y), rows.first);
    check(VecDestroy(&x));
    check(VecDestroy(&y));
    return {error};
  }
};

auto assembly(void (*way)(state&)) {
  return [way](const bench::job& job) -> bench::trial {
    const auto s = std::make_shared<state>(job);
    return {.run = [=] { way(*s); }, .inspect = [s] { return s->inspect(); }, .reset = [s] { s->reset(); }};
  };
}

bench::trial update(const bench::job& job) {
  const auto s = std::make_shared<state>(job);
  s->reset();
  s->by_coordinates();
  check(MatZeroEntries(s->A));
  return {[s] { s->update(); }, [s] { return s->inspect(); }};
}

/// New values with their indices.
bench::trial refill(const bench::job& job) {
  const auto s = std::make_shared<state>(job);
  s->by_rows(true);
  const auto run = [s] {
    check(MatZeroEntries(s->A));
    s->add_values();
  };
  return {run, [s] { return s->inspect(); }};
}

}  // namespace

int main(int argc, char** argv) {
  return serve_petsc(argc, argv,
                     {{"coo", assembly([](state& s) { s.by_coordinates(); })},
                      {"preallocated", assembly([](state& s) { s.by_rows(true); })},
                      {"hashed", assembly([](state& s) { s.by_rows(false); })},
                      {"update", update},
                      {"refill", refill}});
}
