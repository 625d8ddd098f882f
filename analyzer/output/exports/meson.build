analyzer_sources += files('exports.c')
