analyzer_sources += files('exports.c', 'gzip.c', 'profile.c')
