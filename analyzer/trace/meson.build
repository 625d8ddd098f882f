analyzer_sources += files('error.c')
analyzer_sources += files('units.c')
