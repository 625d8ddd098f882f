analyzer_sources += files('frame_filter.c', 'function_match.c')
