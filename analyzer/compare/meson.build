analyzer_deps += dependency('gsl')
analyzer_sources += files(
  'budget.c',
  'compare.c',
  'comparison.c',
  'conditions.c',
  'digest.c',
  'drift.c',
  'estimate.c',
  'experiment.c',
  'identity.c',
  'judge.c',
  'matching.c',
  'moves.c',
  'typical.c',
)
