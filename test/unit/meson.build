cmocka = dependency('cmocka', required: false, disabler: true)

# Each name stands for test_NAME.c, which is linked with the analyzer's core.
unit_tests = [
]

foreach name : unit_tests
  test(name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [analyzer_dep, cmocka]),
    suite: 'unit')
endforeach
