# The peers' programs. benchmarks/run configures this with the pkg-config files of a conda environment.
project('lacuna-peers', 'cpp',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'optimization=3', 'debug=false', 'b_ndebug=true', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
add_project_arguments('-march=native', '-DMPICH_SKIP_MPICXX', language: 'cpp')

openmp_dep = dependency('openmp')
harness = static_library('harness', '../harness/serve.cpp', '../harness/workload.cpp',
  dependencies: openmp_dep,
)
lookup = {'method': 'pkg-config', 'include_type': 'system'}

# The environment's mpich.pc names a library that it does not ship, so MPI is taken from beside PETSc.
petsc_dep = dependency('PETSc', kwargs: lookup)
libraries = petsc_dep.get_variable('libdir')
mpi_dep = cpp.find_library('mpi', dirs: libraries)

foreach name : ['petsc', 'petsc_tuned', 'petsc_ilu', 'petsc_off_rank', 'petsc_load', 'petsc_operations']
  executable('bench_' + name, name + '.cpp', dependencies: [petsc_dep, mpi_dep], link_with: harness)
endforeach
custom_target(
  input: configure_file(input: 'scipy_files.py.in', output: 'scipy_files.py', configuration: {'PYTHON': libraries / '../bin/python'}),
  output: 'bench_scipy',
  command: ['install', '@INPUT@', '@OUTPUT@'],
)
foreach suffix : ['', '_operations']
  executable('bench_mkl' + suffix, 'mkl' + suffix + '.cpp',
    dependencies: dependency('mkl-dynamic-lp64-gomp', kwargs: lookup),
    override_options: ['b_asneeded=false'],
    link_with: harness,
  )
  executable('bench_eigen' + suffix, 'eigen' + suffix + '.cpp',
    cpp_args: cpp.get_supported_arguments('-Wno-maybe-uninitialized'),  # g++ 12 finds it in its own intrinsics
    dependencies: [dependency('eigen3', kwargs: lookup), openmp_dep],
    link_with: harness,
  )
endforeach

# The system's OpenBLAS comes first, so that ScaLAPACK runs on the same BLAS as lacuna.
scalapack_dep = cpp.find_library('scalapack', dirs: libraries, required: false)
openblas_dep = dependency('openblas', required: false, kwargs: lookup)
if scalapack_dep.found() and openblas_dep.found()
  executable('bench_scalapack', 'scalapack.cpp',
    dependencies: [openblas_dep, scalapack_dep, mpi_dep, petsc_dep.partial_dependency(compile_args: true), dependency('dl')],
    export_dynamic: true,
    include_directories: '../../include',
    link_with: harness,
    override_options: ['b_asneeded=false'],
  )
endif
