# Always compiled, so that it keeps up with the analyzer. Only test/fuzz/run, which builds with clang,
# can link it.
fuzz_target = static_library('fuzz_target', 'fuzz_reader.c', dependencies: analyzer_dep)
executable('fuzz_reader',
  link_whole: fuzz_target,
  dependencies: analyzer_dep,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false)

eh_frame_target = static_library('eh_frame_target', 'fuzz_eh_frame.c',
  '../../preload/names/eh_frame.c', '../../preload/names/eh_rows.c',
  include_directories: shim_headers)
executable('fuzz_eh_frame',
  link_whole: eh_frame_target,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false)
