# SPDX-License-Identifier: MIT

# This project builds the tools and installs the command. The schedulers and their unit tests are
# built by Mesa's own meson project, which the command drives.
project(
  'mesa-sched',
  'c',
  version : run_command(
    'sed', '-n', 's/^#define MESA_SCHED_VERSION "\(.*\)"$/\\1/p', 'include/sched/version.h', check : true,
  ).stdout().strip(),
  license : 'MIT',
  meson_version : '>= 1.0',
  default_options : ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

subdir('src/tools')

# The command finds the overlay beside itself, so the two are installed together.
home = get_option('prefix') / get_option('datadir') / 'mesa-sched'
caches = run_command('find', 'bin', '-name', '__pycache__', '-printf', '%P ', check : true).stdout().split()
install_subdir('bin', install_dir : home, exclude_directories : ['tests'] + caches)
install_subdir('src', install_dir : home, exclude_directories : ['tools'])
foreach directory : ['include', 'patches', 'shaders']
  install_subdir(directory, install_dir : home)
endforeach
install_data('docs/glossary.md', install_dir : home / 'docs') # the terms of a report
install_symlink('mesa-sched', install_dir : get_option('bindir'), pointing_to : home / 'bin/mesa-sched')
install_symlink('libexec', install_dir : home, pointing_to : get_option('prefix') / get_option('libexecdir'))

# The command would install the generators itself, which a build must never do.
python = find_program('/usr/bin/python3', 'python3')
if run_command(python, '-c', 'import build_manpages, shtab', check : false).returncode() == 0
  generated = [
    ['mesa-sched', ['completion', 'bash'], get_option('datadir') / 'bash-completion/completions'],
    ['_mesa-sched', ['completion', 'zsh'], get_option('datadir') / 'zsh/site-functions'],
  ]
  if get_option('docs')
    generated += [['mesa-sched.1', ['man'], get_option('mandir') / 'man1']]
  endif
  foreach file : generated
    custom_target(
      output : file[0],
      command : [python, '-B', files('bin/mesa-sched'), file[1]],
      capture : true,
      build_always_stale : true,
      install : true,
      install_dir : file[2],
    )
  endforeach
else
  warning('No man page or completion will be installed: they need argparse-manpage and shtab for Python.')
endif

if get_option('docs')
  doc_dir = get_option('datadir') / 'doc/mesa-sched'
  install_data('README.md', 'LICENSE', install_dir : doc_dir)
  install_subdir('docs', install_dir : doc_dir)
endif

test(
  'mesa-sched',
  find_program('bin/mesa-sched'),
  args : ['test', '--mesa', get_option('mesa')],
  timeout : 0,
  verbose : true,
)
