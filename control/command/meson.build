command = declare_dependency(
  link_with: static_library('command', 'builtins.c', 'cdr.c', 'check.c', 'command.c', 'ctl.c',
    'doctor.c', 'host.c', 'plan.c', 'run.c', 'site.c', 'test.c', 'top.c',
    dependencies: [dependency('glib-2.0', include_type: 'system'), dependency('ncursesw'),
      planner, rehearsal, service]),
  dependencies: [planner, rehearsal, service])
