analyzer_deps += dependency('gsl')
analyzer_sources += files(
  'budget.c',
  'compare.c',
  'comparison.c',
  'conditions.c',
  'drift.c',
  'estimate.c',
  'experiment.c',
  'judge.c',
  'matching.c',
  'merge.c',
  'moves.c',
  'runs.c',
  'saved_format.c',
  'saved_profile.c',
  'sources.c',
  'typical.c',
)
