cmocka = dependency('cmocka', required: false, disabler: true)
if not cmocka.found()
  test('unit tests (cmocka is not installed)', find_program('sh'), args: ['-c', 'exit 77'])
endif

# Each name stands for test_NAME.c, which is linked with the analyzer's core.
unit_tests = [
  'names',
  'statistics',
]

foreach name : unit_tests
  test(name,
    executable('test_' + name, 'test_' + name + '.c',
      c_args: '-DCMOCKA_DISABLE_DEPRECATION_WARNINGS', # cmocka 1 lacks what 2 would have instead
      dependencies: [analyzer_dep, cmocka]),
    suite: 'unit',
    timeout: 600)
endforeach

test('site_cache',
  executable('test_site_cache', 'test_site_cache.c',
    '../../preload/base/memory.c', '../../preload/base/system.c', '../../preload/base/table.c',
    c_args: '-DCMOCKA_DISABLE_DEPRECATION_WARNINGS',
    include_directories: shim_headers,
    dependencies: cmocka),
  suite: 'unit')

# For test_line_tables.py.
executable('print_lines', 'print_lines.c', dependencies: analyzer_dep)
