analyzer_sources += files(
  'build_flags.c',
  'check.c',
  'diagnosis.c',
  'file_facts.c',
  'hooks.c',
  'libraries.c',
  'patching.c',
  'process.c',
  'refusal.c',
)
analyzer_deps += dependency('libelf')
