# SPDX-License-Identifier: MIT
"""The programs of one command, translated once for all its targets and both its sides."""

import argparse
import contextlib
import re
import tempfile
import urllib.parse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import build
from ..base.errors import UserError
from ..system import packages
from . import arguments, corpus, discovery, glslang, pipeline
from .limits import Limits
from .programs import Form, Part, Program
from .translation import Translation, Translations, Untranslatable
from .translator import Translator

PATHS_HELP = f'{discovery.TAKEN} files, or directories of them'
# The fields of a log's header that say what was made of the files.
HEADER_FIELDS = ('defines', 'spec', 'subgroup', 'access')


def _define(text: str) -> str:
    if not re.fullmatch(r'[A-Za-z_]\w*(?:\([\w, ]*\))?(?:=.*)?', text, re.A):
        raise argparse.ArgumentTypeError(f'expected NAME or NAME=VALUE, not {text!r}')
    return text


def _directory(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f'{text} is not a directory')
    return Path(text)


def _constant(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition('=')
    if not name.rpartition(':')[2] or not value or name.startswith((':', '.:')):
        raise argparse.ArgumentTypeError(f'expected [FILE:]ID=VALUE or [FILE:]NAME=VALUE, not {text!r}')
    return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group('GLSL files and SPIR-V')
    group.add_argument('--vulkan', action='store_true',
                       help='v3dv and Turnip, in place of the OpenGL drivers; SPIR-V implies it')
    group.add_argument('-D', dest='defines', action='append', default=[], type=_define, metavar='NAME[=VALUE]',
                       help='define a macro in .vert, .frag and the like')
    group.add_argument('-I', dest='includes', action='append', default=[], type=_directory, metavar='DIR',
                       help='search here for #include files')
    group.add_argument('--spec', action='append', default=[], type=_constant, metavar='[FILE:]ID=VALUE',
                       help='set a specialization constant, by its ID or its name, in all files or those that match')
    group.add_argument('--subgroup-size', type=arguments.at_least(int, 1), default=0, metavar='N',
                       help='require this size of the subgroups of compute shaders')
    group.add_argument('--robust-access', action='store_true', help='ask for robust access to buffers and images')
    group.add_argument('--entry', action='append', default=[], metavar='NAME',
                       help='of a SPIR-V module with several entry points, take just those named')


@dataclass(frozen=True)
class Workload:
    programs: Sequence[Program]
    vulkan: bool
    options: glslang.Options = glslang.Options()
    spec: Sequence[tuple[str, str]] = ()
    shard: corpus.Shard | None = None
    state: pipeline.State = pipeline.State()
    translations: Translations = field(default_factory=dict)

    @property
    def files(self) -> list[Path]:
        """The programs' names, which stand for them in a log."""
        return [program.name for program in self.programs]

    @property
    def header(self) -> dict[str, str]:
        lists = (self.options.defines, ['='.join(pair) for pair in self.spec],
                 [str(self.state.subgroup_size)] * bool(self.state.subgroup_size), ['robust'] * self.state.robust)
        return {name: ','.join(urllib.parse.quote(item, safe='=', errors='surrogateescape') for item in items)
                for name, items in zip(HEADER_FIELDS, lists) if items} | (
                    {'shard': str(self.shard)} if self.shard else {})

    def with_files(self, shader_tests: Sequence[Path]) -> 'Workload':
        return replace(self, programs=[*self.programs, *(Program(Form.SHADER_TEST, (Part(file),))
                                                         for file in shader_tests)])

    def flavour(self, args: argparse.Namespace, variant: str) -> build.Flavour:
        return build.Flavour(args.mesa, args.debug, variant, self.vulkan)

    @contextlib.contextmanager
    def translated(self, limits: Limits, jobs: int) -> Iterator['Workload']:
        """The OpenGL runner reads .shader_test files as they are, so those need no translation."""
        programs = [program for program in self.programs if self.vulkan or program.form is not Form.SHADER_TEST]
        packages.require('measure', *['glsl'] * bool(programs), *['spirv'] * self.vulkan)
        from tqdm.contrib.concurrent import thread_map

        translator = Translator(self.vulkan, self.options, dict(self.spec), self.state, limits)
        with tempfile.TemporaryDirectory(prefix='mesa-sched-') as directory:
            def translate(number: int) -> Translation | Untranslatable:
                try:
                    return translator.translate(programs[number], Path(directory, str(number)).absolute())
                except Untranslatable as problem:
                    return type(problem)(str(problem))  # without the frames that it came through

            results = thread_map(translate, range(len(programs)), max_workers=jobs, unit='file', desc='translating',
                                 leave=False, disable=None if programs else True)
            if any(isinstance(result, Translation) for result in results):
                self._require_constants(translator.constants_seen)
            yield replace(self, translations={program.name: result for program, result in zip(programs, results)})

    def _require_constants(self, seen: set[str]) -> None:
        """A misspelt constant would leave its default in force, and the figures would mislead."""
        for name, _ in self.spec if not self.shard else ():  # or else it may belong to a program elsewhere
            if name not in seen:
                known = ' '.join(sorted((key for key in seen if key and ':' not in key),
                                        key=lambda key: (not key.isdecimal(), len(key), key)))
                lack = 'no file matches and has that' if ':' in name else 'these shaders have no such'
                raise UserError(f'--spec {name}: {lack} constant; theirs are: {known or "none"}')


def from_arguments(args: argparse.Namespace, paths: Sequence[Path], shard: corpus.Shard | None = None) -> Workload:
    options = glslang.Options(args.defines, args.includes)
    programs, vulkan = discovery.find(paths, arguments.limits_from(args), args.vulkan, args.entry, any(options))
    if any(options) and not any(program.form is Form.GLSL for program in programs):
        raise UserError('-D and -I are for .vert, .frag and the like, and none is given')
    state = pipeline.State(args.subgroup_size, args.robust_access)
    if (args.spec or any(state)) and not vulkan:
        raise UserError('--spec, --subgroup-size and --robust-access need --vulkan')
    return Workload(corpus.take_shard(programs, shard), vulkan, options, args.spec, shard, state)
