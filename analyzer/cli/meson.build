cli_sources = files(
  'arguments.c',
  'check.c',
  'commands.c',
  'common_options.c',
  'compare.c',
  'console.c',
  'destination.c',
  'diff.c',
  'gate.c',
  'launch.c',
  'main.c',
  'parts.c',
  'report.c',
  'run.c',
  'shim_options.c',
  'top.c',
  'watchdog.c',
  'watched_program.c',
)
cli_arguments = [
  '-DVERSION="@0@"'.format(meson.project_version()),
  '-DINSTALL_BINDIR="@0@"'.format(get_option('bindir')),
  '-DINSTALL_LIBDIR="@0@"'.format(get_option('libdir')),
]
ftrace_analyze = executable('ftrace-analyze', cli_sources,
  c_args: cli_arguments,
  dependencies: analyzer_dep,
  install: true)
