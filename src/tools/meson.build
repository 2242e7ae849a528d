# SPDX-License-Identifier: MIT

# Linked against the system's libEGL.so.1; the library path selects a Mesa build when it runs.
mesa_sched_runner = executable(
  'mesa-sched-runner',
  files('shader_runner.c', 'shader_runner_file.c', 'shader_runner_gl.c'),
  c_args : ['-D_GNU_SOURCE'],
  dependencies : [dependency('egl'), dependency('threads')],
  install : true,
  install_dir : get_option('libexecdir'),
)

executable(
  'mesa-sched-draw',
  files(
    'draw/blocks.c', 'draw/inputs.c', 'draw/main.c', 'draw/outputs.c', 'draw/partners.c',
    'draw/passes.c', 'draw/textures.c', 'draw/values.c', 'shader_runner_file.c',
    'shader_runner_gl.c',
  ),
  c_args : ['-D_GNU_SOURCE'],
  include_directories : include_directories('../../include'),
  dependencies : dependency('egl'),
  install : true,
  install_dir : get_option('libexecdir'),
)

executable(
  'mesa-sched-settings',
  files('settings.c', '../util/sched/support/settings.c'),
  include_directories : include_directories('../../include'),
  install : true,
  install_dir : get_option('libexecdir'),
)

shared_module(
  'mesa-sched-piglit',
  files('piglit_dispatch.c'),
  name_prefix : '',
  dependencies : dependency('egl'),
  install : true,
  install_dir : get_option('libexecdir'),
)

if get_option('vulkan')
  executable(
    'mesa-sched-vulkan-runner',
    files('vulkan_pipeline.c', 'vulkan_request.c', 'vulkan_runner.c'),
    c_args : ['-D_GNU_SOURCE'],
    dependencies : dependency('vulkan'),
    install : true,
    install_dir : get_option('libexecdir'),
  )
endif
