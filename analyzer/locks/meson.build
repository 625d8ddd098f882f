analyzer_sources += files('lock_names.c', 'lock_stream.c', 'locks.c', 'ranking.c', 'site_names.c')
