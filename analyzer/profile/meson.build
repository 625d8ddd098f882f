analyzer_sources += files('line_costs.c')
