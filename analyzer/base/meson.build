analyzer_sources += files(
  'error.c',
  'units.c',
)
