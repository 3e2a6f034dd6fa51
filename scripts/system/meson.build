# What `meson install` puts beside the program.
prefix = get_option('prefix')
shared = get_option('datadir') / 'ringway'
manual = get_option('datadir') / 'doc/ringway'

foreach unit : ['ringway.service', 'ringway-host.service']
  configure_file(input: unit + '.in', output: unit, install_dir: 'lib/systemd/system',
    configuration: {'BINDIR': prefix / get_option('bindir'), 'SBINDIR': prefix / get_option('sbindir')})
endforeach
install_data('ringway.sysusers', rename: 'ringway.conf', install_dir: 'lib/sysusers.d')
install_data('ringway.tmpfiles', rename: 'ringway.conf', install_dir: 'lib/tmpfiles.d')
install_data('completion.bash', rename: 'ringway', install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('../prepare-host', rename: 'ringway-prepare-host', install_dir: get_option('sbindir'),
  install_mode: 'rwxr-xr-x')

# Not into /etc, where it would overwrite an operator's own. The package makes it a conffile.
install_subdir('site', install_dir: shared, exclude_directories: 'ringway-data')
install_subdir('../cluster', install_dir: shared)

# What running an example in the checkout leaves there may be callers' data.
install_subdir('../koodoo', install_dir: shared,
  exclude_files: ['library/meson.build', 'bank/.gitignore', 'queue/.gitignore'],
  exclude_directories: ['bank/ringway-data', 'bank/voicemail', 'queue/messages',
    'bot/ringway-data', 'demo/ringway-data',
    'dialler/ringway-data', 'dialler/tool/__pycache__', 'queue/ringway-data'])
install_subdir('../../docs', install_dir: manual)
install_data('../../README.md', install_dir: manual)

find_program('lowdown')
man_pages = [
  ['ringway', '1', 'SIP and RTP application server', ['commands', 'operation']],
  ['ringway-prepare-host', '8', 'make a host fit for Ringway', ['deployment']],
  ['ringway.yaml', '5', 'the site file of Ringway', ['configuration']],
  ['koodoo', '7', 'the call-flow language of Ringway', ['koodoo-language', 'koodoo-builtins']],
]

manual_targets = []
foreach page : man_pages
  sources = []
  foreach name : page[3]
    sources += files('../../docs' / name + '.md')
  endforeach

  manual_targets += custom_target(output: page[0] + '.' + page[1], input: sources, capture: true,
    command: [find_program('manual'), page[0], page[1], page[2], '@INPUT@'],
    install: true, install_dir: get_option('mandir') / 'man' + page[1])
endforeach
alias_target('manual', manual_targets)
