instance_dependencies = [hep, dependency('glib-2.0', include_type: 'system'),
  stream, http, records, redis, speech, scripts, host, dns, transport, dependency('libuv'), dependency('jansson')]
instance = declare_dependency(
  link_with: static_library('instance',
    'desks.c', 'instance.c', 'librarian.c', 'log_format.c', 'omissions.c', 'plan.c', 'scribe.c', 'summary.c',
    dependencies: instance_dependencies),
  dependencies: instance_dependencies)
