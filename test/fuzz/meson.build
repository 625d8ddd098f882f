# Built by test/fuzz/run, which sets up a build folder with clang and the sanitizers.
executable('fuzz_reader', 'fuzz_reader.c',
  dependencies: analyzer_dep,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false)
