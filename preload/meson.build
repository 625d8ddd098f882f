shim_sources = files(
  'base/arena.c',
  'base/clock.c',
  'base/cxx_forms.c',
  'base/demangle.c',
  'base/fork_wiped.c',
  'base/late.c',
  'base/lock.c',
  'base/memory.c',
  'base/patterns.c',
  'base/sandbox.c',
  'base/section.c',
  'base/settings.c',
  'base/system.c',
  'base/table.c',
  'base/task.c',
  'base/text.c',
  'entry/api.c',
  'entry/calibrate.c',
  'entry/hooks.c',
  'entry/load.c',
  'entry/recorder.c',
  'entry/upcalls.c',
  'kernel/allowance.c',
  'kernel/cpu_timer.c',
  'kernel/cpu_use.c',
  'kernel/fault_ring.c',
  'kernel/perf_ring.c',
  'kernel/signal_stack.c',
  'kernel/tick.c',
  'life/process.c',
  'life/sending.c',
  'life/thread_pool.c',
  'life/threads.c',
  'locks/journal.c',
  'locks/lockers.c',
  'locks/sites.c',
  'locks/waits.c',
  'names/dynamic.c',
  'names/eh_frame.c',
  'names/eh_rows.c',
  'names/elf_file.c',
  'names/elf_image.c',
  'names/exports.c',
  'names/holdings.c',
  'names/mapping.c',
  'names/module_file.c',
  'names/modules.c',
  'names/perf_map.c',
  'names/slots.c',
  'record/filters.c',
  'record/frames.c',
  'record/ids.c',
  'record/libcalls.c',
  'record/log.c',
  'record/log_blocks.c',
  'record/log_sink.c',
  'record/log_values.c',
  'record/patching.c',
  'record/pause.c',
  'record/sink.c',
  'record/thread_record.c',
  'record/tree.c',
  'record/tree_sink.c',
  'sampling/from_ring.c',
  'sampling/from_ticks.c',
  'sampling/from_timer.c',
  'sampling/ledger.c',
  'sampling/sample.c',
  'sampling/sampler.c',
  'sampling/thrift.c',
  'sampling/trail.c',
  'stack/budget.c',
  'stack/coroutines.c',
  'stack/extent.c',
  'stack/jumps.c',
  'stack/landing.c',
  'stack/parked.c',
  'stack/repair.c',
  'stack/schedule.c',
  'stack/site_cache.c',
  'stack/slow_call.c',
  'stack/stack.c',
  'stack/tally.c',
  'stack/verdict.c',
  'store/blocks.c',
  'store/control.c',
  'store/descriptor.c',
  'store/file.c',
  'store/lineage.c',
  'store/pack.c',
  'store/places.c',
  'store/records.c',
  'store/run.c',
  'store/snapshot.c',
  'store/stream.c',
  'store/volume.c',
  'values/encoding.c',
  'values/targets.c',
)
wrapper_sources = files(
  'entry/bindings.c',
  'entry/lock_bindings.c',
  'entry/lock_functions.c',
  'entry/wrappers/clone.c',
  'entry/wrappers/exceptions.c',
  'entry/wrappers/exec.c',
  'entry/wrappers/jump_buffer.c',
  'entry/wrappers/jumps.c',
  'entry/wrappers/libc.c',
  'entry/wrappers/original.c',
  'entry/wrappers/sanitizers.c',
  'entry/wrappers/signals.c',
  'entry/wrappers/thread_starts.c',
)
shim_headers = [shared_headers, include_directories('.')]

# Always optimised, because the hooks and wrappers depend on tail calls; never sanitised or
# instrumented.
shim_arguments = [
  '-O2', '-foptimize-sibling-calls', '-fno-sanitize=all', '-fno-plt', '-fno-strict-aliasing',
  '-fno-tree-slp-vectorize',
]
shim_arguments += cc.get_supported_arguments('-fno-instrument-functions')

no_patching = files('entry/patch_host_absent.c')
patching_sources = no_patching
patching_parts = []
if host_machine.cpu_family() == 'x86_64'
  patching_sources = files('entry/attach.c', 'entry/attach_forks.c', 'entry/attach_frames.c',
    'entry/attach_reset.c', 'entry/patch_host.c', 'entry/patched.c', 'entry/preinit.c',
    'entry/x86_64/offsets.c', 'entry/x86_64/thunks.S')
  patching_sources += files('entry/libcalls.c')
  patching_sources += files('entry/valued.c', 'values/answers.c', 'values/capture.c',
    'values/choice.c', 'values/libc.c', 'values/signature.c')
  patching_parts = static_library('ftrace-fast-paths', 'entry/x86_64/fast_paths.c',
    'entry/x86_64/valued_paths.c', 'entry/x86_64/vector_areas.c',
    c_args: [shim_arguments, '-mgeneral-regs-only', '-mno-red-zone', '-fno-stack-protector'],
    include_directories: shim_headers,
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_lto=false'])
endif

# Filters take demangled names where there is a libiberty for the target that can go into a library.
iberty = cc.find_library('iberty', static: true, required: false)
demangler = []
if iberty.found() and cc.links('''
    #include <libiberty/demangle.h>
    int use(void **escape) {
        return __builtin_setjmp(escape) + cplus_demangle_v3_callback("", 0, 0, 0) +
               rust_demangle_callback("", 0, 0, 0);
    }''', args: ['-shared', '-fPIC', '-Wl,-Bsymbolic'], dependencies: iberty, name: 'demanglers')
  demangler = declare_dependency(sources: files('base/demangle_support.c'),
    compile_args: '-DFTRACE_DEMANGLER',
    link_args: ['-Wl,--wrap=malloc,--wrap=realloc,--wrap=free,--wrap=sprintf,--wrap=snprintf',
                '-Wl,--wrap=__sprintf_chk,--wrap=__snprintf_chk'],
    dependencies: iberty)
endif

# A private copy of LZ4 cannot be mixed up with one that the program links.
shim = shared_library('ftrace', shim_sources, wrapper_sources, patching_sources,
  link_whole: patching_parts,
  c_args: shim_arguments,
  link_args: ['-fno-sanitize=all', '-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,-Bsymbolic',
              '-Wl,--exclude-libs,ALL', '-Wl,--gc-sections',
              '-Wl,--wrap=memcpy,--wrap=memmove,--wrap=mempcpy,--wrap=memset'],
  dependencies: [dependency('liblz4', static: true), demangler],
  include_directories: shim_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=false'],
  install: true)

# A static program cannot have wrappers. The parts become one object whose internal names are local,
# so that they cannot clash with the program's.
shim_parts = static_library('ftrace-parts', shim_sources, no_patching,
  c_args: [shim_arguments, '-DFTRACE_ARCHIVE'],
  dependencies: dependency('liblz4').partial_dependency(compile_args: true),
  include_directories: shim_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=false'])
shim_joined = custom_target(input: shim_parts, output: 'joined.o',
  command: [cc.cmd_array(), '-r', '-nostdlib', '-Wl,--force-group-allocation', '-Wl,--whole-archive', '@INPUT@', '-o', '@OUTPUT@'])
shim_object = custom_target(input: shim_joined, output: 'ftrace.o',
  command: [find_program('objcopy'), '--localize-hidden', '@INPUT@', '@OUTPUT@'])
shim_archive = static_library('ftrace', shim_object, link_language: 'c', install: true)

subdir('jvmti')
subdir('patch')

install_headers('../include/ftrace.h')
