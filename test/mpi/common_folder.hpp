// A place for files that all ranks see.
#pragma once

#include <filesystem>
#include <string>

#include <lacuna/mpi/shared_file.hpp>

#include "io/fixtures.hpp"
#include "mpi/ranks.hpp"

namespace ranks {

/// Rank 0's scratch folder.
class common_folder {
 public:
  common_folder() : path_(lacuna::detail::from_rank_0(world(), own_.path)) {}
  ~common_folder() { world().barrier(); }

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  [[nodiscard]] std::filesystem::path holding(const std::string& bytes,
                                              const std::string& name = "file") const {
    world().barrier();
    if (rank() == 0) fixtures::put(path_ / name, bytes);
    world().barrier();
    return path_ / name;
  }

 private:
  fixtures::scratch_folder own_;
  std::filesystem::path path_;
};

}  // namespace ranks
