# The linker would drop the library where it sees no call to the hooks yet, as under -flto.
import('pkgconfig').generate(
  name: 'ftrace',
  description: 'Function tracer for programs built with -finstrument-functions',
  extra_cflags: ['-finstrument-functions'],
  libraries: ['-L${libdir}', '-Wl,--push-state,--no-as-needed,-lftrace,--pop-state'],
  libraries_private: ['-Wl,-u,__cyg_profile_func_enter', '-llz4'])

meson.add_install_script('refresh-library-cache', get_option('prefix') / get_option('libdir'))
