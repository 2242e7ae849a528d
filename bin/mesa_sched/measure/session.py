# SPDX-License-Identifier: MIT
"""Compiles a list of files with one build for one target, on several workers, and writes the log.

Dumps and scheduler statistics slow the compiler down, so they come from a second, untimed compile
of each file in processes of their own. The two must agree, which also tests determinism.
"""

import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator, Mapping, Optional, Sequence

from ..base import targets
from ..base.errors import harmless
from ..build.environment import with_flag
from ..inputs import source
from ..inputs.limits import Limits
from ..inputs.stages import Stage, stage_of
from ..inputs.translation import Translations, Untranslatable
from . import executables, figures, log
from .worker import DRIVER_OUTPUT, Event, Transcript, Worker

_REJECTION_PREFIXES = {'vertex': ('gpir: ', 'Failed to compile'), 'fragment': ('ppir: ', 'Failed to compile')}
# V3D offers GLSL 1.40 and ES 3.10, and can compile most of what later versions add.
_OVERRIDE = {'MESA_GL_VERSION_OVERRIDE': '3.3COMPAT', 'MESA_GLSL_VERSION_OVERRIDE': '460',
             'MESA_GLES_VERSION_OVERRIDE': '3.2'}
_OVERRIDE_REMARK = 'the GLSL is newer than the driver offers, and was compiled with its version overridden'


@dataclass(frozen=True)
class Driver:
    """One build of Mesa, set up for one target."""
    target: targets.Target
    runner: Path
    environment: Mapping[str, str]
    header: Mapping[str, str]
    has_our_schedulers: bool
    translations: Translations = field(default_factory=dict)  # a file with no entry goes to the runner as it is

    @property
    def is_vulkan(self) -> bool:
        return log.is_vulkan(self.header)


class Compiler:
    """A worker that takes a program by its name in the log, and answers alike for OpenGL and Vulkan."""

    def __init__(self, driver: Driver, limits: Limits, cancelled: Optional[threading.Event] = None):
        self._driver = driver
        # Neither starts a process until it is used.
        self._worker, self._overriding = (Worker(driver.runner, environment, limits, cancelled or threading.Event())
                                          for environment in (driver.environment, {**driver.environment, **_OVERRIDE}))

    def _compile_file(self, file: Path) -> Transcript:
        transcript = self._worker.compile(file)
        needs = ''.join(transcript.texts(log.SKIPPED))
        if self._driver.target.family != 'v3d' or not needs.startswith('needs GLSL'):
            return transcript
        # From these versions on the front end lets that through, and the driver would reach an unreachable().
        if needs.startswith(('needs GLSL 4', 'needs GLSL ES')) and source.may_index_resources(
                file.read_text(errors='replace')):
            return Transcript([Event(log.SKIPPED, f'{needs}, to index samplers, images or blocks by a variable')])
        transcript = self._overriding.compile(file)
        if crashes := transcript.texts(log.CRASHED):
            return Transcript([Event(log.SKIPPED, f'{needs}; with that overridden, the driver crashes: {crashes[0]}')])
        transcript.events += [Event(log.REMARK, _OVERRIDE_REMARK)] * bool(transcript.texts('linked'))
        return transcript

    def compile(self, path: Path) -> Transcript:
        translation = self._driver.translations.get(path)
        if translation is None:
            return self._compile_file(path)
        if isinstance(translation, Untranslatable):
            return Transcript([Event(translation.kind, str(translation))])

        transcript = self._compile_file(translation.file)
        if self._driver.is_vulkan:
            transcript.events = executables.as_opengl(self._driver.target.family, transcript.events, translation.stages)
        transcript.events = [Event(kind, translation.reword(text) if kind in (log.SKIPPED, log.FAILED) else text)
                             for kind, text in transcript.events]
        transcript.events += [Event(log.REMARK, text) for text in translation.remarks if transcript.texts('linked')]
        return transcript

    def close(self) -> None:
        self._worker.close()
        self._overriding.close()


@dataclass(frozen=True)
class Settings:
    jobs: int = 1
    limits: Limits = Limits()
    timed: bool = True
    figures: bool = False
    progress: bool = True
    forward_output: bool = True


@dataclass
class FileResult:
    path: Path
    messages: list[str] = field(default_factory=list)  # each becomes "PATH - MESSAGE"
    driver_output: list[str] = field(default_factory=list)
    shaders: int = 0
    cpu_seconds: float = 0
    peak_kb: int = 0


def _dump_environment(driver: Driver) -> Optional[Mapping[str, str]]:
    """The environment of the untimed compile, or None if that could tell nothing more."""
    environment = driver.environment
    if driver.target.family in figures.FAMILIES:
        environment = figures.dumping(driver.target.family, environment)
    if driver.has_our_schedulers:
        environment = with_flag(environment, 'MESA_SCHED_DEBUG', 'stats')
    return None if environment is driver.environment else environment


def _faults(transcript: Transcript) -> list[str]:
    return [log.format_problem(*event) for event in transcript.events if event.kind in log.FAULTS]


def _rejections(transcript: Transcript, stages: Sequence[str]) -> Iterator[str]:
    """A back end that gives up on a shader still lets it link; only its statistics are missing."""
    for stage in dict.fromkeys(transcript.texts('linked')):
        if Stage(stage) not in map(stage_of, stages):
            reasons = [line for line in transcript.texts(DRIVER_OUTPUT)
                       if line.startswith(_REJECTION_PREFIXES.get(stage, 'Failed to compile'))]
            reason = '; '.join(dict.fromkeys(reasons)) or 'the back end gave no statistics and no reason'
            yield log.format_problem(log.REJECTED, f'{stage}: {reason}')


def summarise(target: targets.Target, path: Path, main: Transcript, dumped: Optional[Transcript]) -> FileResult:
    result = FileResult(path, cpu_seconds=main.cpu_seconds, peak_kb=main.peak_kb)
    faults = _faults(main) or (_faults(dumped) if dumped else [])
    if dumped and not faults and dumped.texts('message') != main.texts('message'):
        faults = [log.format_problem(log.UNSTABLE, 'a second compile gave other statistics')]
    measured = iter(figures.measure(target, dumped) if dumped and not faults else [])

    stages = []
    for kind, text in main.events:
        if kind == 'message':
            result.messages.append(text)
            if shader := log.parse_shader(text):
                stages.append(shader[0])
                if values := next(measured, None):
                    result.messages.append(log.format_figures(values))
        elif kind in (log.REMARK, log.SKIPPED, log.FAILED, log.REJECTED):
            result.messages.append(log.format_problem(kind, text))

    result.shaders = len(stages)
    result.messages += [*_rejections(main, stages), *faults]
    result.messages += [line for line in (dumped or main).texts(DRIVER_OUTPUT) if line.startswith(log.SCHED_STATS)]
    if dumped is not main:
        result.driver_output = [line for line in main.texts(DRIVER_OUTPUT)
                                if not any(message.startswith(log.REJECTED) and line in message
                                           for message in result.messages)]
    return result


def compile_files(driver: Driver, files: Sequence[Path], settings: Settings) -> Iterator[FileResult]:
    """Results in the order of the files, whichever finishes first."""
    dump_environment = _dump_environment(driver) if settings.figures else None
    cancelled = threading.Event()
    idle: queue.SimpleQueue[tuple[Compiler, Compiler]] = queue.SimpleQueue()
    for _ in range(settings.jobs):
        idle.put((Compiler(driver, settings.limits, cancelled),
                  Compiler(replace(driver, environment=dump_environment or {}), settings.limits, cancelled)))

    def compile_file(path: Path) -> FileResult:
        plain, dumping = workers = idle.get()
        try:
            if dump_environment and not settings.timed:
                dumped = dumping.compile(path)
                return summarise(driver.target, path, dumped, dumped)
            main = plain.compile(path)
            again = dump_environment and main.texts('linked') and not _faults(main)
            return summarise(driver.target, path, main, dumping.compile(path) if again else None)
        finally:
            idle.put(workers)

    pool = ThreadPoolExecutor(settings.jobs)
    try:
        yield from pool.map(compile_file, files)
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
        while not idle.empty():
            for worker in idle.get():
                worker.close()


def log_lines(driver: Driver, files: Sequence[Path], settings: Settings) -> Iterator[str]:
    """The log of a run. The driver's own output goes to stderr, with a progress bar on a terminal."""
    from tqdm import tqdm

    yield log.format_header({**driver.header, **({} if settings.timed else {'timed': 'no'})})

    cpu_seconds, shaders, peak_kb = 0.0, 0, 0
    for result in tqdm(compile_files(driver, files, settings), total=len(files), unit='file', leave=False,
                       disable=not (settings.progress and sys.stderr.isatty()),
                       desc=f'{driver.target.name} {driver.header["variant"]}'):
        if result.driver_output and settings.forward_output:
            tqdm.write('\n'.join([f'{log.printable(result.path)}:', *result.driver_output]), file=sys.stderr)
        yield from (f'{log.printable(result.path)} - {harmless(message)}' for message in result.messages)
        cpu_seconds += result.cpu_seconds
        shaders += result.shaders
        peak_kb = max(peak_kb, result.peak_kb)

    yield log.format_trailer(cpu_seconds, shaders, peak_kb)


def collect(driver: Driver, files: Sequence[Path], settings: Settings) -> log.Log:
    return log.parse(driver.header['variant'], log_lines(driver, files, settings))
