# To add a test, add its line to the list of its folder. Each folder becomes the program <folder>_tests.
serial_tests = {
  'core': files(
  ),
  'dense': files(
  ),
  'sparse': files(
  ),
  'triangular': files(
  ),
  'krylov': files(
  ),
  'precond': files(
  ),
  'io': files(
  ),
  'gallery': files(
  ),
  'automatic': files(
  ),
}

# These become mpi_tests, which runs on 1 to 4 ranks.
mpi_tests = files(
)

test_args = program_args + ['-D_GLIBCXX_ASSERTIONS']
test_options = ['optimization=1']

runner = static_library('runner', 'support/runner.cpp', 'support/serial_main.cpp',
  dependencies: catch2_dep,
  override_options: ['optimization=0'],
)

foreach folder, sources : serial_tests
  if sources.length() > 0
    test(folder, executable(folder + '_tests', sources,
      cpp_args: test_args,
      dependencies: [lacuna_dep, catch2_dep],
      link_with: runner,
      override_options: test_options,
    ), timeout: 120)
  endif
endforeach

if mpi_dep.found() and mpi_tests.length() > 0
  mpi_program = executable('mpi_tests', mpi_tests, 'support/mpi_main.cpp',
    cpp_args: test_args,
    dependencies: [lacuna_mpi_dep, catch2_dep],
    link_with: runner,
    override_options: test_options,
  )
  foreach ranks : ['1', '2', '3', '4']
    test('mpi-' + ranks, mpiexec,
      args: ['-n', ranks, mpi_program],
      env: {'LACUNA_TEST_RANKS': ranks},
      is_parallel: false,
      timeout: 120,
    )
  endforeach
endif
