analyzer_sources += files(
  'merge.c',
  'saved_format.c',
  'saved_profile.c',
  'sources.c',
)
