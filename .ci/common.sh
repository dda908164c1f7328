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
system_flags() {
  pkg-config --cflags "$@" | sed 's/-I/-isystem/g'
}
feature_flags() {
  echo "-fopenmp -DLACUNA_WITH_ZLIB=1 -DLACUNA_WITH_CBLAS=1 $(system_flags zlib openblas eigen3)"
}
mpi_flags() {
  echo "-DMPICH_SKIP_MPICXX $(system_flags mpich)"
}

# Sets the environment for ThreadSanitizer. clang's OpenMP runtime is not instrumented, and tells it of barriers and
# tasks through the Archer tool; with g++'s runtime it would report races that are none. It drops a race whose
# first access has left its history, which is short by default.
watch_threads() {
  OMP_TOOL_LIBRARIES=$(clang++-16 -print-resource-dir)/../../libarcher.so
  export OMP_TOOL_LIBRARIES TSAN_OPTIONS="ignore_noninstrumented_modules=1 halt_on_error=1 history_size=256"
}

# Runs each line of the input as a command, one per core, and fails at the end if any did.
# xargs would join a line that ends in a blank to the next.
run_lines() {
  sed 's/ *$//' | xargs -r -P "${LACUNA_JOBS:-$(nproc)}" -L 1 \
    sh -c 'out=$("$@" 2>&1) || { printf "%s\n%s\n" "$*" "$out"; exit 1; }' sh
}
