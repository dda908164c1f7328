#include "job.hpp"

namespace cli {

void job::on_root(lc::function_ref<void()> step) const {
  world.agree([&] {
    if (is_root()) step();
  });
}

lc::write_options job::write_options() const {
  const auto& names = lc::file_format_names;
  return {.threads = threads,
          .format = static_cast<lc::file_format>(std::ranges::find(names, to) - names.begin()),
          .wide_indices = wide_indices};
}

double job::seconds() const {
  world.barrier();
  return MPI_Wtime() - start;
}

void job::require_memory(double bytes, const std::string& what) const {
  const auto neighbours = static_cast<double>(lc::detail::ask_mpi(MPI_Comm_size, world.context().node()));
  world.agree(
      [&] { lc::detail::require_memory(bytes * neighbours / static_cast<double>(world.size()), what); });
}

}  // namespace cli
