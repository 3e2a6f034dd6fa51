suites += {'transport': [files('test_framer.c', 'test_peers.c', 'test_tls.c'), [transport]]}
