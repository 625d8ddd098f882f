analyzer_sources += files('diff.c', 'junit.c', 'phrases.c', 'readable.c')
