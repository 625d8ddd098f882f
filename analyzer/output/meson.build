analyzer_sources += files(
  'diagnosis_report.c',
  'grid.c',
  'json.c',
  'option_values.c',
  'source_file.c',
  'table.c',
  'text.c',
  'value_forms.c',
  'value_groups.c',
)
subdir('views')
subdir('diff')
subdir('exports')
subdir('top')
