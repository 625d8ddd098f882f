project('ftrace', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=2'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', language: 'c')
shared_headers = include_directories('include')

subdir('preload')
if get_option('analyzer')
  subdir('analyzer')
  subdir('test')
endif
subdir('packaging')
