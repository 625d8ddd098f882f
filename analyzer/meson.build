analyzer_deps = [
  dependency('glib-2.0', version: '>= 2.72'),
  # Holds the code to the oldest GLib that is supported, whatever a newer one adds or deprecates.
  declare_dependency(compile_args: ['-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72',
                                    '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72']),
  dependency('liblz4'),
  dependency('libdw'),
  dependency('json-c'),
  dependency('zlib'),
  dependency('threads'),
  cc.find_library('m'),
]
analyzer_headers = [shared_headers, include_directories('.')]

# Each folder adds its own sources, and the libraries that only it uses.
analyzer_sources = []
subdir('base')
subdir('trace')
subdir('symbols')
subdir('calls')
subdir('locks')
subdir('profile')
subdir('sources')
subdir('compare')
subdir('check')
subdir('values')
subdir('attach')
subdir('output')

analyzer_core = static_library('analyzer', analyzer_sources,
  include_directories: analyzer_headers,
  dependencies: analyzer_deps)
analyzer_dep = declare_dependency(link_with: analyzer_core,
  include_directories: analyzer_headers,
  dependencies: analyzer_deps)

subdir('cli')
