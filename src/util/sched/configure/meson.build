# SPDX-License-Identifier: MIT

# Finds out which of Mesa's interfaces this tree has. The checks read the sources, because most of
# these headers include generated ones, and so cannot be compiled until the build has begun.

# SCHED_HAVE_NAME in sched_config.h is 1 if the file under src/ holds the text, and otherwise 0.
# A back end's compat.h is the only place that tests one of Mesa's.
sched_features = {
  'NIR_DEF_INSTR' : ['compiler/nir/nir.h', 'nir_def_instr('],
  'NIR_PROGRESS' : ['compiler/nir/nir.h', 'nir_progress('],
  'NIR_DIVERGENCE_METADATA' : ['compiler/nir/nir.h', 'nir_metadata_divergence'],
  'NIR_OPT_COPY_PROP' : ['compiler/nir/nir.h', 'nir_opt_copy_prop('],
  'NIR_CMAT_CALL' : ['compiler/nir/nir.h', 'nir_instr_type_cmat_call'],
  'NIR_DEBUG_INFO_INSTR' : ['compiler/nir/nir.h', 'nir_instr_type_debug_info'],
  'NIR_UNPACK_HALF' : ['compiler/nir/nir_opcodes.py', 'unpack_half_2x16_split_x'],
  'NIR_SCHEDULE_PROGRESS' : ['compiler/nir/nir_schedule.h', 'bool nir_schedule('],
  'QPU_NORM_UNPACKS' : ['broadcom/qpu/qpu_instr.h', 'V3D_QPU_M_FUNPACKUNORMLO'],
  'QPU_UMUL24_RTOP0' : ['broadcom/qpu/qpu_instr.h', 'V3D_QPU_M_UMUL24_RTOP0'],
  'IR3_REG_DUMMY' : ['freedreno/ir3/ir3.h', 'IR3_REG_DUMMY'],
  'IR3_REG_UNIFORM' : ['freedreno/ir3/ir3.h', 'IR3_REG_UNIFORM'],
  'IR3_MOVS' : ['freedreno/ir3/instr-a3xx.h', 'OPC_MOVS '],
  'IR3_LINEAR_ALLOCATION' : ['freedreno/ir3/ir3.h', 'lin_ctx'],
  'IR3_PREAMBLE_IMMEDIATES' : ['freedreno/ir3/ir3.h', 'ir3_imm_const_to_preamble'],
  'IR3_RPT_POINTERS' : ['freedreno/ir3/ir3.h', 'rpt_prev'],
  'IR3_COMPILER_INFO' : ['freedreno/ir3/ir3_compiler.h', 'struct fd_dev_info *info;'],

  # A pass whose scheduler has not come in yet is always stock.
  'NIR_SCHEDULER' : ['compiler/nir/meson.build', 'subdir(\'sched\')'],
  'QPU_SCHEDULER' : ['broadcom/compiler/meson.build', 'subdir(\'sched\')'],
  'IR3_SCHEDULER' : ['freedreno/ir3/meson.build', 'subdir(\'sched\')'],
  'GP_SCHEDULER' : ['gallium/drivers/lima/meson.build', 'subdir(\'ir/gp/sched\')'],
  'ELK_SCHEDULER' : ['intel/compiler/elk/meson.build', 'subdir(\'sched\')'],
}

# What each library needs of Mesa, if it is built: the file, and the texts of which it must hold one.
sched_needs = {
  '_libnir' : [
    ['compiler/shader_info.h', ['source_blake3']],
    ['compiler/nir/nir.h', ['nir_def_instr(', 'parent_instr;']],
    ['compiler/nir/nir.h', ['nir_progress(', 'nir_metadata_preserve(']],
    ['compiler/nir/nir.h', ['nir_metadata_control_flow']],
    ['compiler/nir/nir_schedule.h', ['instr_delay_cb']],
  ],
  'libbroadcom_compiler' : [
    ['broadcom/common/v3d_device_info.h', ['has_accumulators']],
    ['broadcom/compiler/v3d_compiler.h', ['qpu_inst_stalled_count']],
    ['broadcom/compiler/v3d_compiler.h', ['max_tmu_spills']],
  ],
  'libfreedreno_ir3' : [
    ['freedreno/ir3/ir3.h', ['ir3_after_preamble(']],
    ['freedreno/ir3/ir3.h', ['ir3_instr_remove(']],
    ['freedreno/ir3/ir3.h', ['IR3_REG_ALIAS']],
    ['freedreno/ir3/ir3.h', ['rpt_prev', 'rpt_node']],
  ],
  'liblima' : [['gallium/drivers/lima/ir/gp/gpir.h', ['gpir_regalloc_prog(']]],
  'libintel_compiler_elk' : [['intel/compiler/elk/elk_fs.h', ['prepare_scheduler(']]],
}

sched_src = meson.project_source_root() / 'src'

foreach library, needs : sched_needs
  foreach need : is_variable(library) ? needs : []
    _text = fs.is_file(sched_src / need[0]) ? fs.read(sched_src / need[0]) : ''
    _found = false
    foreach wanted : need[1]
      _found = _found or _text.contains(wanted)
    endforeach
    if not _found
      error('mesa-sched needs @0@ in src/@1@, which this Mesa lacks. See its docs/porting.md.'.format(
        ' or '.join(need[1]), need[0]))
    endif
  endforeach
endforeach

sched_config = configuration_data()
foreach name, where : sched_features
  _file = sched_src / where[0]
  sched_config.set10('SCHED_HAVE_' + name, fs.is_file(_file) and fs.read(_file).contains(where[1]))
endforeach
configure_file(output : 'sched_config.h', configuration : sched_config)
