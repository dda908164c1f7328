# The benchmarks, none of which is built by default. benchmarks/run builds those that it needs.
# The peers are a project of their own, in peers/, since they bring another MPI.
if not openmp_dep.found() or host_machine.system() != 'linux'
  subdir_done()
endif

harness = static_library('harness', 'harness/serve.cpp', 'harness/workload.cpp',
  build_by_default: false,
  dependencies: openmp_dep,
)
contestant = {'build_by_default': false, 'link_with': harness}
tuned = contestant + {'cpp_args': program_args}

executable('bench_prepare', 'harness/prepare.cpp', dependencies: lacuna_dep, kwargs: tuned)
executable('bench_bandwidth', 'harness/bandwidth.cpp', dependencies: openmp_dep, kwargs: tuned)
foreach name : ['assembly', 'dataflow', 'files', 'ilu', 'operations', 'vectors']
  executable('bench_' + name, 'own' / name + '.cpp', dependencies: lacuna_dep, kwargs: tuned)
endforeach
foreach name : ['files_ranks', 'heat', 'off_rank', 'operations_ranks', 'ranks', 'solve', 'sweep', 'unaided']
  executable('bench_' + name, 'own' / name + '.cpp', dependencies: lacuna_mpi_dep, kwargs: tuned)
endforeach
executable('bench_unaided_ranks', 'own/unaided.cpp',
  cpp_args: program_args + ['-DON_RANKS'],
  dependencies: lacuna_mpi_dep,
  kwargs: contestant,
)
if superlu_dep.found()
  executable('bench_direct', 'own/direct.cpp', dependencies: lacuna_dep, kwargs: tuned)
endif
# cluster/run builds this with SimGrid's compiler; here it is checked against a real MPI.
executable('bench_policies', 'cluster/policies.cpp', 'cluster/heap.cpp', 'cluster/rehearsal.cpp',
  build_by_default: false,
  cpp_args: program_args,
  dependencies: lacuna_mpi_dep,
)
if cblas_dep.found()
  executable('bench_products', 'cluster/products.cpp', dependencies: lacuna_mpi_dep, kwargs: tuned)
  executable('bench_dense', 'own/dense.cpp', dependencies: lacuna_dep, kwargs: tuned)
  executable('bench_lu', 'own/lu.cpp', dependencies: lacuna_dep, kwargs: tuned)
  executable('bench_ring', 'own/ring.cpp', dependencies: lacuna_mpi_dep, kwargs: tuned)
endif

formats = {
  'automatic': 'automatic',
  'csr': 'csr',
  'coo': 'coo',
  'csc': 'csc',
  'sell': 'sell',
  'diag': 'diag',
  'bcsr4': 'bcsr<4>',
  'symmetric-csr': 'symmetric<csr>',
  'symmetric-diag': 'symmetric<diag>',
}
precisions = {
  '': 'double',
  '-f32': 'mixed<float, double>',
  '-f16': 'mixed<half, double>',
  '-bf16': 'mixed<bfloat16, double>',
}
foreach name, format : formats
  foreach suffix, precision : precisions
    source = configure_file(
      input: 'own/product.cpp.in',
      output: 'product_' + name + suffix + '.cpp',
      configuration: {'FORMAT': format, 'PRECISION': precision},
    )
    executable('bench_' + name + suffix, source, dependencies: lacuna_dep, kwargs: tuned)
    if suffix == ''
      executable('bench_' + name + '-plain', source, dependencies: lacuna_dep, kwargs: contestant)
    endif
  endforeach
endforeach
