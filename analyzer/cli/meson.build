cli_sources = files(
  'commands.c',
  'console.c',
  'destination.c',
  'launch.c',
)
cli_arguments = [
  '-DVERSION="@0@"'.format(meson.project_version()),
  '-DINSTALL_BINDIR="@0@"'.format(get_option('bindir')),
  '-DINSTALL_LIBDIR="@0@"'.format(get_option('libdir')),
]
static_library('cli', cli_sources, c_args: cli_arguments, dependencies: analyzer_dep)
