analyzer_deps += dependency('libprotobuf-c')

analyzer_sources += files(
  'callgrind.c',
  'chrome.c',
  'difference.c',
  'dot.c',
  'exports.c',
  'folded.c',
  'gzip.c',
  'html.c',
  'html_comparison.c',
  'html_locks.c',
  'html_page.c',
  'html_values.c',
  'labels.c',
  'line_shares.c',
  'perfetto.c',
  'picture.c',
  'pprof.c',
  'profile.c',
  'protobuf.c',
  'slice_waits.c',
  'slices.c',
  'speedscope.c',
  'stacks.c',
  'svg.c',
)

protoc_c = find_program('protoc-c')
foreach format : ['perfetto', 'pprof']
  analyzer_sources += custom_target(
    input: format + '.proto',
    output: [format + '.pb-c.c', format + '.pb-c.h'],
    command: [protoc_c, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'])
endforeach

analyzer_sources += custom_target(
  input: 'page/page.html',
  output: 'page.h',
  depend_files: files(
    'page/address.js',
    'page/colours.js',
    'page/comparison.js',
    'page/controls.js',
    'page/details.js',
    'page/flame.js',
    'page/flame_canvas.js',
    'page/format.js',
    'page/grid.js',
    'page/lines.js',
    'page/locks.js',
    'page/main.js',
    'page/model.js',
    'page/outline.js',
    'page/page.css',
    'page/search.js',
    'page/sidebar.js',
    'page/tables.js',
    'page/theme.css',
    'page/tree.js',
    'page/values.js',
  ),
  command: [find_program('page/embed.py'), '@INPUT@', '@OUTPUT@'])
