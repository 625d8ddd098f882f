analyzer_sources += files(
  'binary.c',
  'cxx_name.c',
  'debug_info.c',
  'generated_names.c',
  'module_files.c',
  'module_kind.c',
  'names.c',
  'range_map.c',
  'short_names.c',
  'symbols.c',
)

# libbfd has no stable ABI, so distributions forbid linking it dynamically. It needs the rest;
# libsframe exists from binutils 2.40 on.
analyzer_deps += [
  cc.find_library('bfd', static: true, has_headers: 'ansidecl.h'),
  cc.find_library('iberty', static: true),
  cc.find_library('sframe', static: true, required: false),
  dependency('libzstd'),
]
