analyzer_sources += files(
  'code_map.c',
  'compensation.c',
  'excerpt.c',
  'frame_filter.c',
  'function_match.c',
  'perf_map.c',
  'process.c',
  'run.c',
  'run_parts.c',
  'thread_filter.c',
  'thread_times.c',
  'walk.c',
)
