# SPDX-License-Identifier: MIT

# Every program is declared here, and not in its folder, so that it is built as src/tools/NAME.
common = files('common/gl.c', 'common/shader_test.c')
drawing = files('common/records.c', 'common/values.c')
egl = dependency('egl')

# Each program's files and libraries. EGL is the system's libEGL.so.1; the library path selects a
# Mesa build when a program runs.
programs = {
  'runner' : [files('runner/main.c') + common, [egl, dependency('threads')]],
  'draw' : [
    files(
      'draw/blocks.c', 'draw/framebuffer.c', 'draw/inputs.c', 'draw/main.c', 'draw/objects.c',
      'draw/outputs.c', 'draw/partners.c', 'draw/passes.c', 'draw/textures.c',
    ) + common + drawing,
    [egl],
  ],
  'sections' : [files('sections/main.c', 'common/shader_test.c'), []],
  'settings' : [files('settings/main.c', '../util/sched/support/settings.c'), []],
}
if get_option('vulkan')
  pipelines = files('common/vulkan/instance.c', 'common/vulkan/pipeline.c', 'common/vulkan/request.c')
  programs += {
    'vulkan-runner' : [files('vulkan/main.c') + pipelines, [dependency('vulkan')]],
    'vulkan-draw' : [
      files(
        'vulkan_draw/gpu.c', 'vulkan_draw/main.c', 'vulkan_draw/plan.c', 'vulkan_draw/resources.c',
        'vulkan_draw/round.c',
      ) + pipelines + drawing,
      [dependency('vulkan')],
    ],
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
