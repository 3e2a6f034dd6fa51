http_dependencies = [desk, dns, dependency('libcurl', version: '>= 7.88'), dependency('openssl')]
http = declare_dependency(
  link_with: static_library('http',
    'client.c', 'http_desk.c', 'multi.c', 'server.c', 'transfer.c', 'trust.c', 'url.c',
    dependencies: http_dependencies),
  dependencies: http_dependencies)
