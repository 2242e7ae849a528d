# SPDX-License-Identifier: MIT
"""Compile our sources for ARM, against musl and with clang, and run the engine's tests under qemu-user.

The flags are those of the native Mesa build, less the ones that describe x86-64. Mesa's generated
headers do not depend on the architecture, so no second Mesa build is needed.
"""
import functools
import itertools
import json
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .. import build
from ..base import paths
from ..system import packages
from .stages import Tally

X86_ONLY = ('-msse', '-mtls-dialect', '-mfpmath', '-DUSE_X86', '-DUSE_SSE', '-DHAVE_CET_H', '-DHAVE___BUILTIN_IA32',
            '-fcf-protection', '-flifetime-dse')
_NOT_OF_LIBC = ('linux', 'asm-generic', 'xf86drm.h', 'zlib.h', 'zconf.h', 'EGL', 'GL', 'KHR')
# What the engine and its tests need from Mesa.
SUPPORT = ('src/gtest/src/', 'src/c11/impl/', *(f'src/util/{name}.c' for name in (
    'dag', 'fast_urem_by_const', 'hash_table', 'memstream', 'os_misc', 'ralloc', 'set', 'simple_mtx', 'futex',
    'u_call_once', 'log', 'u_debug', 'u_process', 'os_time', 'u_dynarray', 'u_printf')))


@dataclass(frozen=True)
class Toolchain:
    name: str
    c: tuple[str, ...]
    cpp: tuple[str, ...]
    extra: tuple[str, ...]
    dropped: tuple[str, ...]
    qemu: str = ''


def _cross(name: str, triplet: str, qemu: str, dropped: tuple[str, ...] = ()) -> Toolchain:
    # The headers of libdrm and zlib are the same everywhere.
    return Toolchain(name, (f'{triplet}-gcc',), (f'{triplet}-g++',), ('-idirafter', '/usr/include', '-Wno-psabi'),
                     (*X86_ONLY, *dropped), qemu)


def _musl() -> Toolchain:
    """Debian has no C++ library for musl, so the headers of the native one stand in. No header of glibc's is seen."""
    native = Path('/usr/include/x86_64-linux-gnu')
    headers = paths.WORK / 'musl-headers'
    headers.mkdir(parents=True, exist_ok=True)
    for source in (*(native.parent / name for name in _NOT_OF_LIBC), native / 'asm'):
        if not (headers / source.name).is_symlink():
            (headers / source.name).symlink_to(source)
    version = subprocess.run(['g++', '-dumpversion'], capture_output=True, text=True).stdout.strip()
    cpp = ('musl-gcc', *(f'-I{root}/c++/{version}' for root in (native.parent, native)), '-D__GLIBC_PREREQ(a,b)=0',
           '-D__locale_t=locale_t')
    # Its threads have 128 KiB of stack.
    return Toolchain('musl', ('musl-gcc',), cpp, ('-idirafter', str(headers), '-Wframe-larger-than=65536'), ())


@functools.cache
def toolchains() -> tuple[Toolchain, ...]:
    return (
        _cross('aarch64', 'aarch64-linux-gnu', 'qemu-aarch64'),
        _cross('armhf', 'arm-linux-gnueabihf', 'qemu-arm', ('-DHAVE_UINT128',)),
        Toolchain('clang', ('clang',), ('clang++',), ('-Wno-unknown-warning-option', '-Wno-initializer-overrides'),
                  ('-mtls-dialect', '-flifetime-dse')),
        _musl())


def _command(toolchain: Toolchain, entry: dict[str, str], out: Path, ours: bool) -> list[str]:
    words = shlex.split(entry['command'])
    first = next(i for i, word in enumerate(words) if word.startswith('-'))
    flags = [word for word in words[first:words.index('-MD')] if not word.startswith(toolchain.dropped)]
    return ['ccache', *(toolchain.c if entry['file'].endswith('.c') else toolchain.cpp), *flags, *toolchain.extra,
            '-Werror' if ours else '-w', '-c', entry['file'], '-o', str(out)]


def _digest(report: Path) -> str | None:
    tests = [test for suite in json.loads(report.read_text())['testsuites'] for test in suite['testsuite']]
    return next((str(test['digest']) for test in tests if 'digest' in test), None)


def _tools(match: str) -> Tally:
    """The runners are compiled and linked. libEGL, which only a board has, is left for its loader to find."""
    tools = paths.ROOT / 'src/tools'
    shared = sorted(tools.glob('common/*.c'))
    programs = {name: sorted(tools.glob(f'{name}/*.c')) for name in ('runner', 'draw')}
    with tempfile.TemporaryDirectory() as scratch:
        commands = {}
        for toolchain, (name, sources) in itertools.product(toolchains(), programs.items()):
            commands[f'{toolchain.name} tools {name}'] = [
                *toolchain.c, *toolchain.extra, '-std=gnu11', '-O2', '-Wall', '-Wextra', '-Werror', '-D_GNU_SOURCE',
                '-Iinclude', '-pthread', *map(str, sources + shared), '-o', f'{scratch}/{toolchain.name}-{name}',
                *(f'-Wl,--ignore-unresolved-symbol,{symbol}' for symbol in _egl_functions(sources + shared))]
        return Tally().add_commands({name: command for name, command in commands.items() if match in name})


def _egl_functions(sources: list[Path]) -> list[str]:
    return sorted({name for source in sources for name in re.findall(r'\b(egl[A-Z]\w+)\(', source.read_text())})


def run(flavour: build.Flavour, match: str) -> Tally:
    packages.require('build', 'portability')
    tally = _tools(match)
    if not any(match in toolchain.name for toolchain in toolchains()):
        return tally
    build.ensure(flavour)
    native = 'src/util/sched/tests/sched_engine_tests'
    with paths.locked(flavour.tree), tempfile.TemporaryDirectory() as scratch:
        build.prepare_tree(flavour)
        build.ninja(flavour.tree, flavour.build_dir, [native])
        entries = {entry['file'].removeprefix('../'): entry
                   for entry in json.loads((flavour.build_dir / 'compile_commands.json').read_text())
                   if '-fsanitize' not in entry['command']}
        ours = [name for name in entries if (flavour.tree / name).is_symlink() and '/tests/' not in name]
        engine = [name for name in entries if name.startswith(('src/util/sched/', *SUPPORT)) and 'example' not in name]

        def execute(commands: dict[str, list[str]]) -> bool:
            failures = len(tally.failed)
            tally.add_commands(commands, flavour.build_dir, build.tool_environment(flavour.tree))
            return len(tally.failed) == failures

        execute({'native engine tests': [native, f'--gtest_output=json:{scratch}/native.json']})
        for toolchain in (toolchain for toolchain in toolchains() if match in toolchain.name):
            objects = {name: Path(scratch, f'{name.replace("/", "_")}.o') for name in ours + engine
                       if name in ours or toolchain.qemu}
            compiled = execute({f'{toolchain.name} {name}': _command(toolchain, entries[name], out, name in ours)
                                for name, out in objects.items()})
            program, report = f'{scratch}/tests', Path(scratch, f'{toolchain.name}.json')
            if compiled and toolchain.qemu and execute({f'{toolchain.name} link': [
                    *toolchain.cpp, '-static', '-pthread', '-Wl,--gc-sections', '-o', program,
                    *(str(objects[name]) for name in engine)]}) \
                    and execute({f'{toolchain.name} engine tests': [toolchain.qemu, program,
                                                                    f'--gtest_output=json:{report}']}):
                same = _digest(report) is not None and _digest(report) == _digest(Path(scratch, 'native.json'))
                (tally.passed if same else tally.failed).append(f'{toolchain.name} has the schedules of x86-64')
    return tally
