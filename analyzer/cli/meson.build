cli_sources = files(
  'args_setup.c',
  'arguments.c',
  'attach.c',
  'check.c',
  'commands.c',
  'common_options.c',
  'compare.c',
  'console.c',
  'control.c',
  'counter.c',
  'destination.c',
  'diff.c',
  'gate.c',
  'implied_patch.c',
  'implied_recording.c',
  'launch.c',
  'live_trace.c',
  'main.c',
  'method.c',
  'out_of_memory.c',
  'parts.c',
  'report.c',
  'run.c',
  'run_options.c',
  'runner.c',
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
if get_option('b_sanitize') != 'none'
  cli_arguments += '-DSANITIZED'
endif
ftrace_analyze = executable('ftrace-analyze', cli_sources,
  c_args: cli_arguments,
  dependencies: analyzer_dep,
  install: true)
