analyzer_sources += files(
  'error.c',
  'histogram.c',
  'units.c',
)
