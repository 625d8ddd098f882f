analyzer_sources += files(
  'flat.c',
  'heading.c',
  'histogram.c',
  'info.c',
  'outline.c',
  'tree.c',
  'tree_table.c',
  'view.c',
  'views.c',
)
