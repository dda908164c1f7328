project('lacuna', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'b_ndebug=true', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')

# What a consumer gets: the headers, the libraries that were found, and no tuning or warning flags.
openmp_dep = dependency('openmp', required: get_option('openmp'))
zlib_dep = dependency('zlib', required: get_option('zlib'), include_type: 'system')
cblas_dep = dependency('openblas', required: get_option('cblas'), include_type: 'system')
metis_dep = cpp.find_library('metis', has_headers: 'metis.h', required: get_option('metis'))
superlu_dep = cpp.find_library('superlu', has_headers: 'superlu/slu_ddefs.h', required: get_option('superlu'))
feature_args = (zlib_dep.found() ? ['-DLACUNA_WITH_ZLIB=1'] : [])
feature_args += (cblas_dep.found() ? ['-DLACUNA_WITH_CBLAS=1'] : [])
libraries = [dependency('threads'), openmp_dep, zlib_dep, cblas_dep, metis_dep, superlu_dep]

lacuna_dep = declare_dependency(include_directories: 'include', compile_args: feature_args, dependencies: libraries)
meson.override_dependency('lacuna', lacuna_dep)

# MPICH goes by its pkg-config name, since dependency('mpi') finds only Open MPI before Meson 1.6.
mpi_name = get_option('mpi')
mpi_dep = dependency(mpi_name, required: mpi_name != '' and not meson.is_subproject(), include_type: 'system')
mpi_args = ['-DMPICH_SKIP_MPICXX', '-DOMPI_SKIP_MPICXX']
if mpi_dep.found()
  lacuna_mpi_dep = declare_dependency(compile_args: mpi_args, dependencies: [lacuna_dep, mpi_dep])
else
  lacuna_mpi_dep = mpi_dep
  if mpi_name != ''
    message('There is no lacuna-mpi without', mpi_name + '. For another MPI set the option mpi, as in -Dlacuna:mpi=ompi.')
  endif
endif
meson.override_dependency('lacuna-mpi', lacuna_mpi_dep)

# Under another MPI's launcher a program runs as separate one-rank jobs, so the library's own comes first.
launchers = {'mpich': ['mpiexec.mpich'], 'ompi': ['mpiexec.openmpi']}.get(mpi_name, []) + ['mpiexec']
mpiexec = find_program(get_option('mpiexec') != '' ? get_option('mpiexec') : launchers,
  required: mpi_dep.found() and not meson.is_subproject(),
)

if meson.is_subproject()
  subdir_done()
endif

subdir('include')

# The project's own programs.
program_args = cpp.get_supported_arguments('-Wconversion', get_option('native') ? '-march=native' : [])
has_examples = get_option('programs').allowed()
has_programs = has_examples and mpi_dep.found()
program_lookup = {'required': get_option('programs'), 'include_type': 'system', 'disabler': true}
if has_programs
  cli11_dep = dependency('CLI11', fallback: ['cli11', 'cli11_dep'], kwargs: program_lookup)
  json_dep = dependency('nlohmann_json', fallback: ['nlohmann_json', 'nlohmann_json_dep'], kwargs: program_lookup)
endif
catch2_dep = dependency('catch2',
  version: ['>=2.13', '<3'],
  fallback: ['catch2', 'catch2_dep'],
  required: get_option('tests'),
  include_type: 'system',
)

if has_examples
  subdir('examples')
endif
if has_programs
  subdir('benchmarks')
endif
if catch2_dep.found()
  subdir('test')
endif

summary({'OpenMP': openmp_dep, 'zlib': zlib_dep, 'CBLAS': cblas_dep, 'METIS': metis_dep,
  'SuperLU': superlu_dep, 'MPI': mpi_dep, 'Launcher': mpiexec})
