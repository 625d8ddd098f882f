project('words', 'c', default_options: ['buildtype=debugoptimized'])

ftrace = dependency('ftrace', required: get_option('trace'))
executable('words', 'words.c', dependencies: ftrace)
