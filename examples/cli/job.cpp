#include "job.hpp"

namespace cli {

void job::on_root(lc::function_ref<void()> step) const {
  world.agree([&] {
    if (is_root()) step();
  });
}

double job::seconds() const {
  world.barrier();
  return MPI_Wtime() - start;
}

void job::require_memory(double bytes, const std::string& what) const {
  MPI_Comm machine = MPI_COMM_NULL;
  int neighbours = 1;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &neighbours);
  MPI_Comm_free(&machine);
  world.agree(
      [&] { lc::detail::require_memory(bytes * neighbours / static_cast<double>(world.size()), what); });
}

}  // namespace cli
