shim_sources = files(
  'api.c', 'calibrate.c', 'clock.c', 'cpu_timer.c', 'descriptor.c', 'elf_file.c', 'file.c',
  'hooks.c', 'log.c', 'modules.c', 'pack.c', 'parked.c', 'perf_map.c', 'perf_ring.c', 'process.c',
  'records.c', 'repair.c', 'run.c', 'sample.c', 'sampler.c', 'section.c', 'settings.c', 'sites.c',
  'signal_stack.c', 'stack.c', 'system.c', 'table.c', 'task.c', 'text.c', 'thread.c',
  'thread_record.c', 'tick.c', 'tree.c',
)
wrapper_sources = files(
  'wrappers/clone.c', 'wrappers/exceptions.c', 'wrappers/jumps.c', 'wrappers/libc.c',
  'wrappers/original.c', 'wrappers/sanitizers.c', 'wrappers/signals.c',
)

# Always optimised, because the hooks and wrappers depend on tail calls; never sanitised or
# instrumented.
shim_arguments = [
  '-O2', '-foptimize-sibling-calls', '-fno-sanitize=all', '-fno-plt', '-fno-strict-aliasing',
  '-fno-tree-slp-vectorize',
]
shim_arguments += cc.get_supported_arguments('-fno-instrument-functions')

# A private copy of LZ4 cannot be mixed up with one that the program links.
shim = shared_library('ftrace', shim_sources, wrapper_sources,
  c_args: shim_arguments,
  link_args: ['-fno-sanitize=all', '-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,-Bsymbolic',
              '-Wl,--exclude-libs,ALL', '-Wl,--gc-sections',
              '-Wl,--wrap=memcpy,--wrap=memmove,--wrap=mempcpy,--wrap=memset'],
  dependencies: dependency('liblz4', static: true),
  include_directories: shared_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=false'],
  install: true)

# A static program cannot have wrappers. The parts become one object whose internal names are local,
# so that they cannot clash with the program's.
shim_parts = static_library('ftrace-parts', shim_sources,
  c_args: [shim_arguments, '-DFTRACE_ARCHIVE'],
  dependencies: dependency('liblz4').partial_dependency(compile_args: true),
  include_directories: shared_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=false'])
shim_joined = custom_target(input: shim_parts, output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--force-group-allocation', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'])
shim_object = custom_target(input: shim_joined, output: 'ftrace.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'])
shim_archive = static_library('ftrace', shim_object, link_language: 'c', install: true)

subdir('jvmti')

install_headers('../include/ftrace.h')
