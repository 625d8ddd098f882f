analyzer_sources += files('grid.c', 'json.c', 'table.c', 'text.c')
subdir('views')
subdir('exports')
