wanted = get_option('patcher').require(host_machine.cpu_family() == 'x86_64',
  error_message: 'the patcher is for x86-64 only')
zydis = cc.find_library('Zydis', required: wanted)
if not zydis.found() or not cc.has_header_symbol('Zydis/Zydis.h', 'ZydisDecoderDecodeInstruction',
                                                 required: wanted)
  patcher_parts = disabler()
  subdir_done()
endif

# The host calls into stubs.c, area.c and start.c without saving the vector registers.
patcher_parts = static_library('ftrace-patch-parts',
  'apply.c',
  'area.c',
  'cache.c',
  'gates.c',
  'image.c',
  'imports.c',
  'known.c',
  'list.c',
  'live.c',
  'modules.c',
  'patcher.c',
  'redirects.c',
  'restore.c',
  'start.c',
  'stubs.c',
  'symbols.c',
  'x86_64/code.c',
  'x86_64/flow.c',
  'x86_64/planner.c',
  'x86_64/pointers.c',
  'x86_64/scan.c',
  'x86_64/shape.c',
  'x86_64/survey.c',
  'x86_64/thunks.S',
  'x86_64/uses.c',
  '../base/system.c',
  '../base/text.c',
  '../names/dynamic.c',
  '../names/eh_frame.c',
  '../names/eh_rows.c',
  '../names/exports.c',
  '../names/slots.c',
  c_args: [shim_arguments, '-mgeneral-regs-only'],
  dependencies: zydis,
  include_directories: shim_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_lto=false'])

# The build id tells its cached plans from those of another build.
patcher = shared_library('ftrace-patch',
  link_whole: patcher_parts,
  link_args: ['-fno-sanitize=all', '-Wl,-z,now', '-Wl,-z,nodelete', '-Wl,--build-id',
              '-Wl,--gc-sections'],
  dependencies: zydis,
  override_options: ['b_lto=false'],
  install: true)
