# SPDX-License-Identifier: MIT
"""Draws and times programs, on OpenGL or on Vulkan."""
import abc
import contextlib
import functools
import math
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..base import paths
from ..inputs import shader_test, source
from ..inputs.limits import Limits
from ..inputs.programs import Form, Program
from ..inputs.stages import Stage
from ..inputs.translation import Translation, Untranslatable
from ..inputs.workload import Workload
from . import comparing, divergence, drawing, prediction, timing, vulkan_plan
from .bisection import Settings
from .drawing import Drawing
from .subjects import Options, Run, Subject, Untimed, complaint_in

# Long enough to drown the cost of a submission, and far below any kernel's limit for a job.
_BATCH_SECONDS = 0.01
_MOST_REPEATS = 200
# Whatever else the machine does only adds time, so a sample is the least of a few batches.
_BATCHES = 3
_OPEN_LOOP = re.compile(r'\bwhile\s*\(|\bfor\s*\((?![^;]*;\s*\w+\s*<=?\s*[\d.]+u?\s*;\s*(?:\w+\+\+|\+\+\w+)\s*\))')
_SUBSCRIPT, _TO_INTEGER = re.compile(r'\w\[\s*[^]\d\s]'), re.compile(r'\b(?:u?int|[iu]vec[234])\s*\(')


def needs_tame_inputs(glsl: str) -> bool:
    """Whether a float may count a loop, which could hang the GPU, or index an array. A needless yes tests less."""
    code = source.without_comments(f'{glsl}\n')
    return bool(_OPEN_LOOP.search(code) or _SUBSCRIPT.search(code) and _TO_INTEGER.search(code))


class ShaderRun(Run):
    def __init__(self, finished: Drawing, translation: Translation) -> None:
        self.drawing, self.driver_output = finished, finished.driver_output
        problem = finished.problem or complaint_in(self.driver_output)
        self.problem = problem and problem._replace(reason=translation.reword(problem.reason))

    @property
    def is_blank(self) -> bool:
        """Captured vertices do not make up for a fragment shader that never ran to its end."""
        roles = ['pixels', 'memory', *['vertices'] * ('fragment' not in self.drawing.texts('workload'))]
        return not any(map(self.drawing.wrote, roles))

    def compare(self, other: Run, excuses: comparing.Excuses = comparing.Excuses()) -> comparing.Comparison:
        assert isinstance(other, ShaderRun)
        return comparing.compare(self.drawing.outputs, other.drawing.outputs, excuses)


class Shader(Subject):
    """Any of its methods raises Untranslatable if the program can reach no driver."""
    is_vulkan: bool

    def __init__(self, program: Program, translation: Translation | Untranslatable, options: Options,
                 scratch: Path) -> None:
        super().__init__(program.name, options)
        self._program, self._outcome, self._scratch = program, translation, scratch
        self._limits = Limits()
        self._repeats: dict[str, int] = {}

    @property
    def _translation(self) -> Translation:
        if isinstance(self._outcome, Untranslatable):
            raise self._outcome
        return self._outcome

    @abc.abstractmethod
    def _file(self) -> Path:
        """For the runner."""

    @abc.abstractmethod
    def _witness(self, with_lookups: bool) -> Path | None: ...

    @abc.abstractmethod
    def _glsl(self) -> str: ...

    @functools.cached_property
    def is_tame(self) -> bool:
        return needs_tame_inputs(self._glsl())

    def source(self) -> str:
        return '' if self._program.form is Form.SPIRV else '\n'.join(
            file.read_text(encoding='utf-8-sig', errors='backslashreplace') for file in self._program.files)

    def _draw(self, file: Path, variables: Settings, mode: str) -> Drawing:
        return Drawing(file, self.options.seed, variables, self.options.seconds, mode, drawing.TAME * self.is_tame,
                       vulkan=self.is_vulkan)

    def run(self, variables: Settings, flat: bool = False) -> ShaderRun:
        with self._draw(self._file(), variables, drawing.FLAT * flat) as finished:
            return ShaderRun(finished, self._translation)

    def undefined_pixels(self, variables: Settings, flat: bool) -> Mapping[str, comparing.Array]:
        """None, if no witness can be made."""
        with contextlib.suppress(Untranslatable):
            if file := self._witness(with_lookups=not flat):
                with self._draw(file, variables, drawing.FLAT * flat) as finished:
                    return divergence.drawn_quads(finished.outputs)
        return {}

    def estimates(self, renderer: str, stock: Settings, ours: Settings) -> dict[str, list[float]]:
        return dict(prediction.ratios(renderer, (stock, ours), self.path, self._translation, self.is_vulkan))

    def _sample_of(self, workload: str, drawings: Mapping[int, Drawing], number: int) -> timing.Sample:
        def batch(side: int, repeats: int) -> float:
            seconds = drawings[side].time(workload, self.options.timed_size, repeats)
            if problem := drawings[side].problem:
                raise Untimed(side, problem)
            return seconds or 0

        if workload not in self._repeats:
            once = max(batch(timing.STOCK, 1), _BATCH_SECONDS / _MOST_REPEATS)
            self._repeats[workload] = math.ceil(_BATCH_SECONDS / once)
        least = [math.inf for _ in timing.SIDES]
        for turn in range(_BATCHES):
            for side in timing.turns(number + turn):
                least[side] = min(least[side], batch(side, self._repeats[workload]))
        stock, ours = drawings[timing.STOCK], drawings[timing.OURS]
        return timing.Sample(stock.text('drawn'), least,
                             timing.static_ratio(workload, stock.texts('message'), ours.texts('message')))

    def sample(self, sides: Sequence[Settings], number: int) -> dict[str, timing.Sample]:
        with contextlib.ExitStack() as stack:
            drawings = {side: stack.enter_context(self._draw(self._file(), sides[side], drawing.TIMED))
                        for side in timing.turns(number)}
            if problem := drawings[timing.STOCK].problem:
                raise Untimed(timing.STOCK, problem)
            samples = {workload: self._sample_of(workload, drawings, number)
                       for workload in drawings[timing.STOCK].texts('workload')}
        return samples


class OpenGlShader(Shader):
    is_vulkan = False

    def _file(self) -> Path:
        return self._translation.file

    def _files(self) -> Sequence[Path]:
        return [self._file()]

    def _glsl(self) -> str:
        return self._file().read_text(errors='replace')

    def _witness(self, with_lookups: bool) -> Path | None:
        """The rest of the file stays as it is, with its requirements."""
        fragments = [one for one in shader_test.read(self._file(), self._limits) if one.stage is Stage.FRAGMENT]
        if len(fragments) != 1 or not (body := divergence.witness(fragments[0].body, with_lookups)):
            return None
        lines, start = source.decode(self._file().read_bytes(), self.path).split('\n'), fragments[0].first_line - 1
        count = fragments[0].body[:-1].removesuffix('\n').count('\n') + 1
        lines[start:start + count] = [fragments[0].language.directive, body]
        paths.write_atomically(file := self._scratch / 'witness', '\n'.join(lines).encode())
        return file


class VulkanShader(Shader):
    is_vulkan = True
    _plan: vulkan_plan.Plan | None = None

    def _planned(self) -> vulkan_plan.Plan:
        self._plan = self._plan or vulkan_plan.Plan(self._translation, self._scratch, self._limits)
        return self._plan

    def _file(self) -> Path:
        return self._planned().file

    def _glsl(self) -> str:
        """What spirv-cross cannot read may hold anything."""
        return '\n'.join(text or 'while (unknown)' for text in self._planned().glsl.values())

    def _files(self) -> Sequence[Path]:
        request = self._translation.file
        return [request, *sorted(request.parent.glob(f'{request.name}.*'))]

    def _witness(self, with_lookups: bool) -> Path | None:
        return self._planned().with_fragment_shader(lambda body: divergence.witness(body, with_lookups))


@contextlib.contextmanager
def prepared(work: Workload, options: Options, jobs: int) -> Iterator[list[Shader]]:
    kind = VulkanShader if work.vulkan else OpenGlShader
    with work.translated(Limits(), jobs) as work, tempfile.TemporaryDirectory(prefix='mesa-sched-') as scratch:
        yield [kind(program, work.translations.get(program.name, Translation(program.name)), options,
                    Path(scratch, str(number))) for number, program in enumerate(work.programs)]
