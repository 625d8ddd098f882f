analyzer_sources += files('lock_stream.c', 'locks.c', 'ranking.c', 'site_names.c')
