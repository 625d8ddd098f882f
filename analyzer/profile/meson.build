analyzer_sources += files('profile.c', 'select.c')
