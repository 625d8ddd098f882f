analyzer_sources += files(
  'code_map.c',
  'compensation.c',
  'frame_filter.c',
  'function_match.c',
  'perf_map.c',
  'process.c',
  'run.c',
  'stretch.c',
  'thread_filter.c',
  'walk.c',
)
