# Sourced by the project's scripts, which then run in the top folder.
set -euo pipefail

caller=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=${LACUNA_BUILD_DIR:-build}

# cxx_files [FILE...]: the C++ files named, or else all of the project's, relative to the top folder.
cxx_files() {
  if (($#)); then
    (top=$PWD && cd "$caller" && realpath -e --relative-base="$top" "$@")
  else
    find include test examples benchmarks -name '*.[ch]pp' | sort
  fi
}

# The flags that turn on every optional library, and those that find MPI, for tools run outside Meson.
feature_flags() {
  echo "-fopenmp -DLACUNA_WITH_ZLIB=1 -DLACUNA_WITH_CBLAS=1 $(pkg-config --cflags zlib openblas | sed 's/-I/-isystem/g')"
}
mpi_flags() {
  echo "-DMPICH_SKIP_MPICXX $(pkg-config --cflags mpich | sed 's/-I/-isystem/g')"
}

# Runs each line of the input as a command, one per core, and fails at the end if any did.
# xargs would join a line that ends in a blank to the next.
run_lines() {
  sed 's/ *$//' | xargs -r -P "${LACUNA_JOBS:-$(nproc)}" -L 1 \
    sh -c 'out=$("$@" 2>&1) || { printf "%s\n%s\n" "$*" "$out"; exit 1; }' sh
}
