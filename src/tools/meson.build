# SPDX-License-Identifier: MIT

# Every program is declared here, and not in its folder, so that it is built as src/tools/NAME.
common = files('common/gl.c', 'common/shader_test.c')
egl = dependency('egl')

# Each program's files and libraries. EGL is the system's libEGL.so.1; the library path selects a
# Mesa build when a program runs.
programs = {
  'runner' : [files('runner/main.c') + common, [egl, dependency('threads')]],
  'draw' : [
    files(
      'draw/blocks.c', 'draw/inputs.c', 'draw/main.c', 'draw/outputs.c', 'draw/partners.c',
      'draw/passes.c', 'draw/textures.c', 'draw/values.c',
    ) + common,
    [egl],
  ],
  'sections' : [files('sections/main.c', 'common/shader_test.c'), []],
  'settings' : [files('settings/main.c', '../util/sched/support/settings.c'), []],
}
if get_option('vulkan')
  programs += {
    'vulkan-runner' : [files('vulkan/main.c', 'vulkan/pipeline.c', 'vulkan/request.c'), [dependency('vulkan')]],
  }
endif

foreach name, program : programs
  executable(
    'mesa-sched-' + name,
    program[0],
    c_args : ['-D_GNU_SOURCE'],
    include_directories : include_directories('../../include'),
    dependencies : program[1],
    install : true,
    install_dir : get_option('libexecdir'),
  )
endforeach

shared_module(
  'mesa-sched-piglit',
  files('piglit/dispatch.c'),
  name_prefix : '',
  dependencies : egl,
  install : true,
  install_dir : get_option('libexecdir'),
)
