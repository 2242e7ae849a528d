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

modules = {
  'piglit' : [files('piglit/dispatch.c'), [egl], 'default'],
  'guard' : [files('guard/audit.c'), [], 'default'],
  'capture-gl' : [files('capture/capture.c', 'capture/gl.c'), [dependency('libglvnd')], 'hidden'],
}
if get_option('vulkan')
  modules += {'capture-vulkan' : [
    files('capture/capture.c', 'capture/pipelines.c', 'capture/vulkan.c'),
    [dependency('vulkan').partial_dependency(compile_args : true)],
    'hidden',
  ]}
endif

foreach name, module : modules
  shared_module(
    'mesa-sched-' + name,
    module[0],
    name_prefix : '',
    c_args : ['-D_GNU_SOURCE'],
    # Vulkan's loader unloads a driver between instances, which would lose what the capture knows.
    # Debian wants every library linked with libc, used or not.
    link_args : ['-Wl,-z,nodelete', '-Wl,--no-as-needed'],
    dependencies : module[1],
    gnu_symbol_visibility : module[2],
    install : true,
    install_dir : get_option('libexecdir'),
  )
endforeach
