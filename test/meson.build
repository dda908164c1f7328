# To add a test, add its line to a list. Each list becomes the program <name>_tests.
serial_tests = {
  'solvers': files(
    'triangular/schedules_test.cpp',
    'triangular/triangular_test.cpp',
    'krylov/decisions_test.cpp',
    'krylov/endings_test.cpp',
    'krylov/features_test.cpp',
    'krylov/methods_test.cpp',
    'krylov/precisions_test.cpp',
    'krylov/ranges_test.cpp',
    'precond/conjugates_test.cpp',
    'precond/methods_test.cpp',
    'precond/multigrid_test.cpp',
    'precond/preconditioners_test.cpp',
    'automatic/solve_test.cpp',
  ),
  'core': files(
    'core/basics_test.cpp',
    'core/exact_sum_test.cpp',
    'core/float16_test.cpp',
    'core/vector_kernels_test.cpp',
  ),
  'dataflow': files(
    'dataflow/graph_test.cpp',
    'dataflow/kernels_test.cpp',
  ),
  'dense': files(
    'dense/dense_product_test.cpp',
    'dense/dense_view_test.cpp',
    'dense/lu_test.cpp',
  ),
  'sparse': files(
    'sparse/analysis_test.cpp',
    'sparse/assembly_test.cpp',
    'sparse/formats_test.cpp',
    'sparse/multiply_many_test.cpp',
    'sparse/operations_test.cpp',
    'sparse/precisions_test.cpp',
    'sparse/views_test.cpp',
  ),
  'ordering': files(
    'ordering/minimum_degree_test.cpp',
    'ordering/rcm_test.cpp',
    'ordering/reordering_test.cpp',
    'ordering/transfer_schedule_test.cpp',
  ),
  'io': files(
    'io/decimal_test.cpp',
    'io/files_test.cpp',
    'io/formats_test.cpp',
    'io/read_test.cpp',
    'io/spy_test.cpp',
    'io/write_test.cpp',
  ),
  'gallery': files(
    'gallery/gallery_test.cpp',
  ),
}

eigen_dep = dependency('eigen3', version: '>=3.4', required: get_option('eigen'), include_type: 'system')
if eigen_dep.found()
  serial_tests += {'eigen': files('adapters/eigen_test.cpp')}
endif

# These become mpi_tests, which runs on 1 to 4 ranks, and its cases for the policies on 7 too.
mpi_tests = files(
  'mpi/assembly_test.cpp',
  'mpi/farm_test.cpp',
  'mpi/files_test.cpp',
  'mpi/guest_test.cpp',
  'mpi/multilevel_test.cpp',
  'mpi/operations_test.cpp',
  'mpi/partitions_test.cpp',
  'mpi/policies_test.cpp',
  'mpi/products_test.cpp',
  'mpi/reductions_test.cpp',
  'mpi/ring_multiply_test.cpp',
  'mpi/solvers_test.cpp',
  'mpi/triangular_test.cpp',
  'mpi/vectors_test.cpp',
)

runner = static_library('runner', 'support/allocations.cpp', 'support/runner.cpp',
  dependencies: catch2_dep,
  override_options: ['optimization=0'],
)
serial_main = static_library('serial_main', 'support/serial_main.cpp', link_with: runner)

# A program's tests are one translation unit, and one target compiles them all over one precompiled header.
harness_test = files('support/harness_test.cpp')
unite = find_program('support/unite')
units = {}
# This one defines what a header declares, so it cannot go into a namespace of its own.
properties = files('sparse/properties.cpp')
all_tests = properties
foreach name, sources : (mpi_dep.found() ? {'mpi': mpi_tests + harness_test} : {}) + serial_tests
  unit = custom_target(
    input: sources,
    output: name + '_tests.cpp',
    command: [unite, '@INPUT@'],
    capture: true,
  )
  units += {name: unit}
  all_tests += unit
endforeach
optimised = ['optimization=' + (get_option('optimization') == '0' ? '0' : '1')]
# -O1 compiles faster. With this flag g++ still fuses multiplies and adds, so it rounds as a user's -O2 does.
fusing = cpp.get_supported_arguments('-fexpensive-optimizations')
# g++ 12 warns of its own AVX-512 intrinsics wherever Eigen uses them.
quiet = eigen_dep.found() ? cpp.get_supported_arguments('-Wno-maybe-uninitialized') : []
adapters = [
  '-DHAVE_METIS=@0@'.format(metis_dep.found().to_int()),
  '-DHAVE_SUPERLU=@0@'.format(superlu_dep.found().to_int()),
]
cases = static_library('cases', all_tests,
  build_by_default: false,
  cpp_args: program_args + fusing + quiet + adapters + ['-D_GLIBCXX_ASSERTIONS'],
  cpp_pch: 'support/precompiled.hpp',
  dependencies: [lacuna_dep, lacuna_mpi_dep, catch2_dep, eigen_dep],
  override_options: optimised,
)

foreach name : serial_tests.keys()
  program = executable(name + '_tests',
    objects: cases.extract_objects(units[name], name == 'sparse' ? properties : []),
    dependencies: lacuna_dep,
    link_with: serial_main,
  )
  # The tests use more threads than there are cores, where spinning would take turns from the working ones.
  test(name, program, env: {'OMP_WAIT_POLICY': 'passive'}, timeout: 120)
endforeach

executable('planted_faults', 'support/planted_faults.cpp',
  build_by_default: false,
  cpp_args: program_args,
  dependencies: [lacuna_dep, catch2_dep],
  link_with: serial_main,
)

# The command that compiles link_first.cpp also serves the wrong policies and the manual's snippets.
link_test = executable('link_test', 'usage/link_first.cpp', 'usage/link_second.cpp', 'usage/link_other.cpp',
  cpp_args: program_args + adapters + [
    '-DHAVE_MPI=@0@'.format(mpi_dep.found().to_int()),
    '-DHAVE_EIGEN=@0@'.format(eigen_dep.found().to_int()),
  ],
  dependencies: [lacuna_dep, lacuna_mpi_dep, eigen_dep],
  override_options: ['optimization=0'],
)
test('link', link_test)
test('wrong-policies', find_program('usage/wrong_policies_test.py'), args: meson.project_build_root(), timeout: 120)

if has_examples
  foreach name, arguments : {'axpy_study': ['10'], 'dataflow': [], 'triangular_study': ['10']}
    test(name + '-example', serial_examples[name], args: arguments, env: {'OMP_WAIT_POLICY': 'passive'}, timeout: 60)
  endforeach
  # A program that was built for another processor runs through its wrapper.
  test('precision_study-example', find_program('examples/precision_study_test.py'),
    args: [meson.get_external_property('emulator', []), serial_examples['precision_study']],
    timeout: 60,
  )
endif

if not mpi_dep.found()
  subdir_done()
endif

mpi_main = static_library('mpi_main', 'support/mpi_main.cpp', 'support/mpi_calls.cpp',
  dependencies: lacuna_mpi_dep,
  link_with: runner,
)

program = executable('mpi_tests',
  objects: cases.extract_objects(units['mpi']),
  dependencies: lacuna_mpi_dep,
  link_with: mpi_main,
)
# Open MPI refuses to start more ranks than there are cores unless it is told to.
mpi_env = {'OMPI_MCA_rmaps_base_oversubscribe': '1', 'PRTE_MCA_rmaps_default_mapping_policy': ':oversubscribe'}
foreach ranks, only : {'1': [], '2': [], '3': [], '4': [], '7': ['[policies]']}
  test('mpi-' + ranks, mpiexec,
    args: ['-n', ranks, program] + only,
    env: mpi_env + {'LACUNA_TEST_RANKS': ranks},
    is_parallel: false,
    timeout: 120,
  )
endforeach

# .ci/check-stress builds and runs this one.
faults = custom_target(
  input: ['stress/allocations_test.cpp', 'stress/disk_test.cpp', 'stress/endurance_test.cpp', 'stress/pivots_test.cpp'],
  output: 'faults_tests.cpp',
  command: [unite, '@INPUT@'],
  capture: true,
)
executable('stress_tests', faults, 'stress/faulty_disk.cpp', 'stress/random_test.cpp',
  build_by_default: false,
  cpp_args: program_args + adapters + ['-D_GLIBCXX_ASSERTIONS'],
  dependencies: [lacuna_mpi_dep, catch2_dep],
  link_with: mpi_main,
  override_options: optimised,
)

test('harness', find_program('support/harness_test.sh'),
  args: [mpiexec.full_path(), program],
  env: mpi_env,
  is_parallel: false,
  timeout: 60,
)

# The other ways in take longer, and are in .ci/check-packaging.
test('consumer', find_program('consumer/run'),
  args: [mpi_name, mpiexec.full_path(), 'wrap'],
  env: mpi_env + {'CXX': ' '.join(cpp.cmd_array())},
  priority: 1,
  timeout: 300,
)

if not has_programs
  subdir_done()
endif

test('command', find_program('cli/command_test.py'),
  args: [lacuna_command, mpiexec.full_path()],
  env: mpi_env,
  is_parallel: false,
  timeout: 180,
)

test('examples-on-ranks', find_program('examples/ranks_test.py'),
  args: [meson.project_build_root() / 'examples', mpiexec.full_path()],
  env: mpi_env,
  is_parallel: false,
  timeout: 180,
)
