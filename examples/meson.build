# The example programs.

subdir('cli')
lacuna_command = executable('lacuna', cli_sources,
  cpp_args: program_args + ['-DLACUNA_LAUNCHER="@0@"'.format(mpiexec.full_path())],
  dependencies: lacuna_mpi_dep,
  link_with: cli_text,
  install: true,
)

# Tells examples/run which launcher goes with the MPI library.
configure_file(output: 'launcher', command: ['echo', mpiexec.full_path()], capture: true)

dataflow_example = executable('dataflow', 'dataflow.cpp', cpp_args: program_args, dependencies: lacuna_dep)
triangular_study = executable('triangular_study', 'triangular_study.cpp',
  cpp_args: program_args,
  dependencies: lacuna_dep,
)
foreach name : ['compare_policies', 'distributed_sweep', 'elasticity', 'heat', 'reservoir', 'ring_multiply', 'transport']
  executable(name, name + '.cpp', cpp_args: program_args, dependencies: lacuna_mpi_dep)
endforeach
precision_study = executable('precision_study', 'precision_study.cpp',
  cpp_args: program_args,
  dependencies: lacuna_dep,
)
