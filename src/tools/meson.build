# SPDX-License-Identifier: MIT

# Every program is declared here, and not in its folder, so that it is built as src/tools/NAME.
common = files('common/gl.c', 'common/shader_test.c')

# Linked against the system's libEGL.so.1; the library path selects a Mesa build when it runs.
executable(
  'mesa-sched-runner',
  files('runner/main.c') + common,
  c_args : ['-D_GNU_SOURCE'],
  dependencies : [dependency('egl'), dependency('threads')],
  install : true,
  install_dir : get_option('libexecdir'),
)

executable(
  'mesa-sched-draw',
  files(
    'draw/blocks.c', 'draw/inputs.c', 'draw/main.c', 'draw/outputs.c', 'draw/partners.c',
    'draw/passes.c', 'draw/textures.c', 'draw/values.c',
  ) + common,
  c_args : ['-D_GNU_SOURCE'],
  include_directories : include_directories('../../include'),
  dependencies : dependency('egl'),
  install : true,
  install_dir : get_option('libexecdir'),
)

executable(
  'mesa-sched-settings',
  files('settings/main.c', '../util/sched/support/settings.c'),
  include_directories : include_directories('../../include'),
  install : true,
  install_dir : get_option('libexecdir'),
)

shared_module(
  'mesa-sched-piglit',
  files('piglit/dispatch.c'),
  name_prefix : '',
  dependencies : dependency('egl'),
  install : true,
  install_dir : get_option('libexecdir'),
)

if get_option('vulkan')
  executable(
    'mesa-sched-vulkan-runner',
    files('vulkan/main.c', 'vulkan/pipeline.c', 'vulkan/request.c'),
    c_args : ['-D_GNU_SOURCE'],
    dependencies : dependency('vulkan'),
    install : true,
    install_dir : get_option('libexecdir'),
  )
endif
