suites += {'engine': [
  files('test_example.c', 'test_floods.c', 'test_glut.c', 'test_mutation.c',
    'test_overload.c', 'test_schedulers.c', 'test_turns.c'),
  [harness],
]}
