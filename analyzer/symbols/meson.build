analyzer_sources += files(
  'aliases.c',
  'binary.c',
  'cxx_name.c',
  'debug_info.c',
  'debuginfod.c',
  'die.c',
  'dwarf_file.c',
  'explanations.c',
  'generated_names.c',
  'lines.c',
  'marks.c',
  'module_files.c',
  'module_kind.c',
  'module_state.c',
  'names.c',
  'range_map.c',
  'rust_name.c',
  'scoped_name.c',
  'short_names.c',
  'source_paths.c',
  'symbol_map.c',
  'symbol_table.c',
  'symbols.c',
  'variables.c',
)

# libbfd has no stable ABI, so distributions forbid linking it dynamically. It needs the rest;
# libsframe exists from binutils 2.40 on.
analyzer_deps += [
  cc.find_library('bfd', static: true, has_headers: 'ansidecl.h'),
  cc.find_library('iberty', static: true),
  cc.find_library('sframe', static: true, required: false),
  dependency('libelf'),
  dependency('liblzma'),
  dependency('libzstd'),
]
