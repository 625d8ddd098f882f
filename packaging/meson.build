# The linker would drop the library where it sees no call to the hooks yet, as under -flto.
import('pkgconfig').generate(
  name: 'ftrace',
  description: 'Function tracer for programs built with -finstrument-functions',
  extra_cflags: ['-finstrument-functions'],
  libraries: ['-L${libdir}', '-Wl,--push-state,--no-as-needed', '-lftrace', '-Wl,--pop-state'],
  libraries_private: ['-Wl,-u,__cyg_profile_func_enter', '-llz4'])

libdir = get_option('prefix') / get_option('libdir')
meson.add_install_script('refresh-library-cache', libdir)
summary('Once installed', 'LD_PRELOAD=@0@/libftrace.so ./app'.format(libdir))

install_man('../docs/man/libftrace.7')
if get_option('analyzer')
  install_man('../docs/man/ftrace-analyze.1')
  install_data('ftrace-analyze.bash',
    rename: 'ftrace-analyze',
    install_dir: get_option('datadir') / 'bash-completion/completions')
endif
