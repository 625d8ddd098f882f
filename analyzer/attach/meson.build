if host_machine.cpu_family() == 'x86_64'
  analyzer_sources += files(
    'attachment.c',
    'borrowing.c',
    'edits.c',
    'keeper.c',
    'loading.c',
    'obstacles.c',
    'target.c',
    'tracee.c',
    'whereabouts.c',
    'x86_64/registers.c',
    'x86_64/session.c',
    'x86_64/stub.S',
  )
else
  analyzer_sources += files('keeper_absent.c')
endif
