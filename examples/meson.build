# The example programs.

# Tells examples/run which launcher goes with the MPI library.
configure_file(output: 'launcher', command: ['echo', mpiexec.full_path()], capture: true)
