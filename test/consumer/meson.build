# A user's project. test/consumer/run copies it and links lacuna in as subprojects/lacuna.
project('consumer', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain', 'warning_level=0'])

executable('serial', 'serial.cpp', dependencies: dependency('lacuna', fallback: 'lacuna'))
executable('distributed', 'distributed.cpp', dependencies: dependency('lacuna-mpi', fallback: 'lacuna'))
