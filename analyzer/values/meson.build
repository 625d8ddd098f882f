analyzer_sources += files(
  'candidates.c',
  'convention.c',
  'describe.c',
  'location.c',
  'object.c',
  'parameters.c',
  'request.c',
  'result_use.c',
  'service.c',
  'types.c',
)
