subdir('views')
subdir('exports')
