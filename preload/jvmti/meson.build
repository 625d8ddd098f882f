# The agent is built if the JDK that javac belongs to has its headers.
fs = import('fs')
javac = find_program('javac', required: false, native: true)
if not javac.found()
  subdir_done()
endif
javac_path = run_command('realpath', javac, check: true).stdout().strip()
jdk_headers = fs.parent(fs.parent(javac_path)) / 'include'
if fs.exists(jdk_headers / 'jvmti.h')
  shared_module('ftrace-jvmti', 'agent.c', 'method_label.c', 'restart.c',
    c_args: '-fno-sanitize=all',
    link_args: '-fno-sanitize=all',
    include_directories: [shared_headers,
                          include_directories(jdk_headers, jdk_headers / 'linux', is_system: true)],
    gnu_symbol_visibility: 'hidden',
    install: true)
endif
