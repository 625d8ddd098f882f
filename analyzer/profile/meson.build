analyzer_sources += files(
  'bookmark.c',
  'books.c',
  'builder.c',
  'line_costs.c',
  'phrase_cache.c',
  'profile.c',
  'profiler.c',
  'sampled_leaves.c',
  'select.c',
  'tally.c',
  'tally_events.c',
  'warnings.c',
)
