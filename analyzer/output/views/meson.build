analyzer_sources += files('views.c')
