analyzer_sources += files(
  'clock.c',
  'control.c',
  'death.c',
  'events.c',
  'mapped_trace.c',
  'not_a_trace.c',
  'records.c',
  'scan.c',
  'snapshot.c',
  'trace.c',
  'trace_file.c',
  'tree.c',
)
