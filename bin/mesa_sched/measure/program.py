# SPDX-License-Identifier: MIT
"""`compare` for a program, or for apitrace's traces."""

import argparse
import contextlib
import dataclasses
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .. import build
from ..base import child, paths, targets
from ..base.errors import UserError, say
from ..inputs import arguments, discovery
from ..system import display, packages
from . import capture, comparison, drivers, log, pairing, program_logs

PROGRAM_SECONDS, TRACE_SECONDS = 20, 1200
_DEFAULT_TARGETS = tuple(name for name in targets.DEFAULT if targets.ALL[name].vulkan_driver)
_REPLAY = ('eglretrace', '--headless', '--benchmark')
_FOR_FILES = ('baseline', 'shard', 'defines', 'includes', 'spec', 'subgroup_size', 'robust_access', 'entry',
              'no_figures')


class Subject(NamedTuple):
    name: str
    commands: Sequence[child.Command]
    is_trace: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group('programs, after --, and traces')
    group.add_argument('--seconds', type=arguments.at_least(float, 1), metavar='N',
                       help=f'stop each run after this long (default: {PROGRAM_SECONDS}; {TRACE_SECONDS} for a trace)')
    group.add_argument('--wayland', action='store_true', help='give the program headless weston, in place of Xvfb')


def subject_from(args: argparse.Namespace) -> Subject | None:
    """None for shader files, which may follow -- as well."""
    words = sys.argv[sys.argv.index('--') + 1:] if '--' in sys.argv else []
    are_files = all(Path(word).is_dir() or discovery.form_by_name(Path(word)) for word in words)
    if not are_files and (shutil.which(words[0]) or not Path(words[0]).exists()):
        if not shutil.which(words[0]):
            raise UserError(f'{words[0]} is neither a program nor a file')
        if args.paths and args.paths[0] != Path(words[0]):
            raise UserError(f'give shader files or a program, not both {args.paths[0]} and {words[0]}')
        return Subject(Path(words[0]).name, [words], False)

    traces = [path for path in args.paths if path.suffix == '.trace']
    if not traces:
        if args.seconds or args.wayland:
            raise UserError('--seconds and --wayland are for a program, which comes after --')
        return None
    for path in args.paths:
        if path not in traces or not path.is_file():
            raise UserError(f'{path}: no such file' if path in traces else f'give traces or {path}, not both')
    return Subject(traces[0].stem, [[*_REPLAY, path.absolute()] for path in traces], True)


def _on_target(subject: Subject, target: targets.Target, args: argparse.Namespace,
               settings: dict[str, str]) -> Iterator[comparison.Comparison]:
    flavours = [dataclasses.replace(build.desktop_from(args, target.family == 'intel'), variant=variant)
                for variant in ('checked-stock' if args.checked_stock else 'stock', 'ours')]
    seconds = args.seconds or (TRACE_SECONDS if subject.is_trace else PROGRAM_SECONDS)
    recordings = []
    for flavour in flavours:
        flavour.require_knowledge_of(target)
        build.ensure(flavour)
        say(f'running {subject.name} on {target.name} with {flavour.variant}, for up to {seconds:g} s')
        recordings.append(capture.record(subject.commands, target, flavour, settings, seconds))
        if not any(recordings[0].is_vulkan(call.name) or not args.vulkan for call in recordings[0].calls):
            status = recordings[0].status
            ending = f'in {seconds:g} s' if status is None else f'before it ended, with {child.describe_status(status)}'
            raise UserError('\n'.join([f'{subject.name} compiled no {"Vulkan " * args.vulkan}shader on {target.name} '
                                       f'{ending}', *recordings[0].last_words]))

    before, after = recordings
    for vulkan in (True,) if args.vulkan else (False, True):
        label = pairing.label(target.name, vulkan)
        directory = args.keep / 'shaders' / label if args.keep else Path(subject.name)
        headers = [drivers.header_for(target, dataclasses.replace(flavour, vulkan=vulkan)) for flavour in flavours]
        if not (logs := program_logs.lines(before, after, vulkan, headers, directory)):
            continue
        if args.keep:
            for flavour, lines in zip(flavours, logs):
                pairing.keep(args.keep, flavour.variant, label, lines)
            for name in {call.name for call in before.calls if before.is_vulkan(call.name) == vulkan}:
                for file, content in before.files.get(name, {}).items():
                    paths.write_atomically(directory / file, content)
        old, new = (log.parse(flavour.variant, lines) for flavour, lines in zip(flavours, logs))
        result = comparison.compare(old, new, args.threshold)
        result.notes.extend(program_logs.remarks(before, after))
        yield result


def compare(subject: Subject, args: argparse.Namespace) -> list[comparison.Comparison]:
    """One for each target and each of OpenGL and Vulkan that was used."""
    if given := [name for name in _FOR_FILES if vars(args)[name]]:
        option = {'defines': '-D', 'includes': '-I'}.get(given[0], f'--{given[0].replace("_", "-")}')
        raise UserError(f'{option} is for shader files, not for a program or a trace')
    chosen = arguments.targets_from(args, _DEFAULT_TARGETS, args.vulkan)
    packages.require('measure', *['traces'] * subject.is_trace)
    with (contextlib.nullcontext({'WAFFLE_PLATFORM': 'surfaceless_egl'}) if subject.is_trace else
          display.hidden(args.wayland)) as settings:
        return [result for target in chosen for result in _on_target(subject, target, args, settings)]
