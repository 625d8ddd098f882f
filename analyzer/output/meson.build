analyzer_sources += files('grid.c', 'json.c', 'option_values.c', 'source_file.c', 'table.c', 'text.c')
subdir('views')
subdir('exports')
