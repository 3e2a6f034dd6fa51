# Apart from the rest, because Koodoo uses it and must not depend on DPDK.
heap = declare_dependency(
  link_with: static_library('heap', 'heap.c', 'nearest.c', 'region.c',
    include_directories: root),
  include_directories: root)

runtime_dependencies = [heap, dpdk, dependency('libsodium'), dependency('libxxhash')]
runtime = declare_dependency(
  link_with: static_library('runtime',
    'counters.c', 'errand.c', 'log.c', 'logbook.c', 'mailbox.c', 'metrics.c', 'pool.c', 'strain.c', 'table.c',
    'timer.c', 'waking.c',
    dependencies: runtime_dependencies),
  dependencies: runtime_dependencies)
