subdir('unit')
subdir('fuzz')

# Debian's pytest belongs to /usr/bin/python3, which need not be the python3 on PATH.
python = find_program('/usr/bin/python3', 'python3')
test('scenarios', python,
  args: ['-m', 'pytest', '--numprocesses=auto', meson.current_source_dir()],
  env: {'FTRACE_TEST_BUILD': meson.project_build_root()},
  suite: 'scenarios',
  is_parallel: false,
  timeout: 1800)
