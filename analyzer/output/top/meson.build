analyzer_sources += files(
  'browser.c',
  'monitor.c',
  'page.c',
  'rows.c',
  'screen.c',
  'snapshot.c',
  'text_rows.c',
  'tree_rows.c',
)
analyzer_deps += dependency('ncursesw')
