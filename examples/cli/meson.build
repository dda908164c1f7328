cli_sources = files(
  'storage_real.cpp',
  'storage_complex.cpp',
  'solve.cpp',
  'multiply.cpp',
  'info.cpp',
  'files.cpp',
  'job.cpp',
  'main.cpp',
)

# These run for microseconds, so optimising CLI11 and nlohmann-json would only slow the build.
cli_text = static_library('cli_text', 'arguments.cpp', 'report.cpp',
  cpp_args: program_args,
  dependencies: [lacuna_dep, cli11_dep, json_dep],
  override_options: ['optimization=0'],
)
