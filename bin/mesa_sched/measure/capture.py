# SPDX-License-Identifier: MIT
"""Runs a program on a shim with src/tools/capture between it and Mesa, and reads what it compiled."""

import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .. import build
from ..base import child, targets
from ..build import environment
from ..inputs import programs
from ..inputs.stages import Stage, stage_of
from ..system import display
from . import executables, figures, log, session
from .worker import DRIVER_OUTPUT, Event, Transcript, events_in

# Every shader is compiled, and within the call that needs it.
_SETTINGS = {'MESA_SHADER_CACHE_DISABLE': 'true', 'V3DV_ENABLE_PIPELINE_CACHE': 'off', 'GALLIUM_THREAD': '0',
             'mesa_glthread': 'false'}
_GAVE_UP = ('Failed to compile', 'compile failed', 'ERROR: Failed to compile')
_RECOMPILED = 'shader: recompiling at draw time'
_ROUTINE = re.compile(r'MESA: info:|.*(?:Unknown DRM_IOCTL_\w+_GET_PARAM|pipeline cache .*disabled)')
_LAST_WORDS = 5


class Call(NamedTuple):
    """One call that compiled something. The same call of another run has the same fields."""
    name: str  # of its shaders
    state: str
    number: int  # among those with that name and state


@dataclass
class Recording:
    calls: dict[Call, list[str]] = field(default_factory=dict)  # the log's messages, in the order of the calls
    draws: Counter[str] = field(default_factory=Counter)
    files: dict[str, dict[str, bytes]] = field(default_factory=dict)  # by the shaders' name, then the file's
    status: int | None = 0  # None if it was stopped at the time limit
    faults: list[Event] = field(default_factory=list)
    last_words: list[str] = field(default_factory=list)

    def is_vulkan(self, name: str) -> bool:
        return any(file.endswith('.spv') for file in self.files.get(name, ()))

    def stages(self, name: str) -> list[Stage]:
        return [stage for stage in Stage if f'{name}.{stage.suffix}.spv' in self.files.get(name, ())]

    def path(self, name: str) -> Path:
        """What `run` would call those files."""
        if parts := [programs.Part(Path(f'{name}.{stage.suffix}.spv')) for stage in self.stages(name)]:
            return programs.Program(programs.Form.SPIRV, tuple(parts)).name
        return Path(f'{name}.shader_test' if name in self.files else name)


def _variables(target: targets.Target, flavour: build.Flavour, directory: Path) -> dict[str, str]:
    libdir = build.ensure(flavour)
    variables = build.guarded(environment.for_target(target, libdir), libdir) | _SETTINGS
    variables = environment.with_flag(variables, 'FD_MESA_DEBUG', 'shaderdb')
    variables = environment.with_flag(variables, 'IR3_SHADER_DEBUG', 'internal')  # as the fixed functions are
    if target.family in figures.FAMILIES:
        variables = figures.dumping(target.family, variables)
    if flavour.variant == 'ours':
        variables = environment.with_flag(variables, 'MESA_SCHED_DEBUG', 'stats')

    vendor = build.ensure_tool('mesa-sched-capture-gl.so')
    (directory / 'libGLX_capture.so.0').symlink_to(vendor)
    environment.write_manifest(directory / 'egl.json', str(vendor))
    variables.update(MESA_CAPTURE_DIR=str(directory), LD_LIBRARY_PATH=f'{variables["LD_LIBRARY_PATH"]}:{directory}',
                     __GLX_VENDOR_LIBRARY_NAME='capture', __EGL_VENDOR_LIBRARY_FILENAMES=str(directory / 'egl.json'))
    if target.vulkan_driver:
        environment.write_manifest(directory / 'icd.json', str(build.ensure_tool('mesa-sched-capture-vulkan.so', True)))
        driver = f'libvulkan_{"broadcom" if target.family == "v3d" else "freedreno"}.so'
        variables.update(VK_DRIVER_FILES=str(directory / 'icd.json'), MESA_CAPTURE_DRIVER=str(libdir / driver))
    return {name: value for name, value in executables.environment(target.family, variables).items()
            if name not in display.VARIABLES}


def _finished_calls(file: Path, rest: list[Event]) -> Iterator[tuple[str, list[Event]]]:
    """Each call's "done" and its events. What follows the last is left in `rest`."""
    with file.open('rb') as lines:
        for event in (event for line in lines for event in events_in(line.removesuffix(b'\n'))):
            if event.kind == 'done':
                yield event.text, rest.copy()
                rest.clear()
            else:
                rest.append(event)


def _from_opengl(events: Sequence[Event], is_compute: bool) -> list[Event]:
    """A context's first dispatch also makes Mesa compile the fixed functions, which it does not use."""
    def is_wanted(message: str) -> bool:
        shader = log.parse_shader(message)
        return (stage_of(shader[0]) is Stage.COMPUTE or not is_compute) if shader else _RECOMPILED not in message

    return [Event(kind, executables.as_the_users(text)) for kind, text in events
            if kind != 'message' or is_wanted(text)]


def _read_log(file: Path, target: targets.Target, recording: Recording, seen: Counter[str]) -> list[str]:
    """Returns what the process said last."""
    rest: list[Event] = []
    for done, events in _finished_calls(file, rest):
        recording.faults += _failures(events, with_proofs=not done)
        name, _, state = done.partition(' ')
        if not name:
            continue
        if recording.is_vulkan(name):
            events = executables.as_opengl(target.family, events, recording.stages(name))
        else:
            events = _from_opengl(events, b'\n[compute shader]\n' in b''.join(recording.files.get(name, {}).values()))
        transcript = Transcript(events)
        result = session.summarise(target, file, transcript, transcript)
        recording.calls[Call(name, state, seen[done])] = result.messages
        seen[done] += 1
    recording.faults += _failures(rest, with_proofs=True)
    return [line for line in Transcript(rest).texts(DRIVER_OUTPUT) if not _ROUTINE.match(line)]


def _failures(events: Sequence[Event], with_proofs: bool) -> list[Event]:
    """A compile that fails gives no statistics, and so belongs to no call."""
    return [Event(log.REJECTED, text) if kind == DRIVER_OUTPUT else Event(kind, text) for kind, text in events
            if (kind == log.FELL_BACK and with_proofs) or (kind == DRIVER_OUTPUT and text.startswith(_GAVE_UP))]


def _number_in(file: Path) -> int:
    return int.from_bytes(file.read_bytes(), sys.byteorder)


def read(directory: Path, target: targets.Target, endings: Sequence[child.Ending]) -> Recording:
    recording = Recording(status=next((status for status, _ in endings if status != 0), 0))
    for file in sorted([*directory.glob('*.shader_test'), *directory.glob('*.spv')]):
        recording.files.setdefault(file.name.partition('.')[0], {})[file.name] = file.read_bytes()
    recording.draws.update({file.stem: _number_in(file) for file in directory.glob('*.draws')})

    said = [line for _, output in endings for line in output.splitlines()]
    seen: Counter[str] = Counter()
    for file in sorted(directory.glob('*.log'), key=lambda file: int(file.stem)):
        said += _read_log(file, target, recording, seen)
    recording.last_words = child.last_words('\n'.join(said), _LAST_WORDS)
    return recording


def record(commands: Sequence[child.Command], target: targets.Target, flavour: build.Flavour,
           settings: Mapping[str, str], seconds: float) -> Recording:
    """Each of the commands has that many seconds."""
    with tempfile.TemporaryDirectory(prefix='mesa-sched-') as name:
        directory = Path(name)
        variables = {**_variables(target, flavour, directory), **settings}
        # Through env(1), so that our own process around the program does not load the shim.
        setting = [f'{name}={variables.pop(name)}' for name in ('LD_PRELOAD', 'LD_AUDIT')]
        endings = [child.run(['env', *setting, *command], variables, seconds) for command in commands]
        # One call took most of the run, and had not ended.
        is_stuck = any(0 < _number_in(file) < time.monotonic() - 0.75 * seconds for file in directory.glob('*.busy'))
        recording = read(directory, target, endings)

    if recording.status is None and is_stuck:
        recording.faults.append(Event(log.TIMED_OUT, f'one call took most of the {seconds:g} s (--seconds)'))
    elif recording.status is not None and recording.status < 0:
        recording.faults.append(Event(log.CRASHED, ': '.join([child.describe_status(recording.status),
                                                              *recording.last_words[-1:]])))
    return recording
