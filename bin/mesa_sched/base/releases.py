# SPDX-License-Identifier: MIT
"""The Mesa releases that we test on, and what the command must know of any other tree."""
import argparse
import os
import re
from dataclasses import dataclass
from pathlib import Path

from . import paths
from .errors import UserError

# Features that we turn off, and that later releases no longer have an option for.
OLD_FEATURES = ('gallium-vdpau', 'gallium-xa')


@dataclass(frozen=True)
class Layout:
    """What differs in how Mesa is built."""
    version: str
    old_features: tuple[str, ...]
    gles_directory: str
    crocus_needs_opencl_c: bool


@dataclass(frozen=True)
class Release:
    sha256: str
    suites: tuple[str, ...]  # Debian's suites whose source package holds the identical file
    layout: Layout
    superseded_package: str = ''  # the version to ask for, where the suite has a newer one too


# Oldest first.
RELEASES = {release.layout.version: release for release in (
    Release('592272df3cf01e85e7db300c449df5061092574d099da275d19e97ef0510f8a6', ('bookworm-backports', 'trixie'),
            Layout('25.0.7', OLD_FEATURES, 'src/mapi/es2api', False)),
    Release('361c97e8afa5fe20141c5362c5b489040751e12861c186a16c621a2fb182fc42', ('trixie-backports',),
            Layout('25.2.6', ('gallium-vdpau',), 'src/mapi/es2api', False), '25.2.6-1~bpo13+1'),
    Release('bac2bca9121897a2b8162e79636b50ac998fca799c8e6cf914edd85962babdf0', ('trixie-backports',),
            Layout('26.1.2', (), 'src/mesa/glapi/es2api', True), '26.1.2-1~bpo13+1'),
    Release('5296b88a0f1e012e2cb9ada150a2bbadf728ca81e5a4fb2ab43c83a4d2158606', ('trixie-backports', 'forky'),
            Layout('26.1.6', (), 'src/mesa/glapi/es2api', True)),
)}
# The releases that patches/ and expectations/ are written for. Every other Mesa is merged from one of them.
BASES = ('25.0.7', '26.1.6')
OLDEST, *_, NEWEST = RELEASES
UNTESTED_VARIABLE = 'MESA_SCHED_UNTESTED'
# Everywhere, `mesa` is what --mesa gives: a release's version, or the absolute path of a source tree.
DEFAULT = os.environ.get('MESA_SCHED_MESA') or (NEWEST if paths.PACKAGED else OLDEST)


def version_of(tree: Path) -> str:
    if not (tree / 'VERSION').is_file() or not (tree / 'src/util').is_dir():
        raise UserError(f'{tree} is not a Mesa source tree: it has no VERSION file or no src/util')
    version = (tree / 'VERSION').read_text(encoding='utf-8-sig', errors='replace').strip()
    if not re.fullmatch(r'\d+\.\d+[\w.+~-]*', version):
        raise UserError(f'{tree / "VERSION"} holds "{version[:40]}", which is not a version of Mesa')
    return version


def branch(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r'\d+', version)[:2])


def base_for(version: str) -> str:
    """The release to merge from: the latest that is of no later branch."""
    return next((release for release in reversed(BASES) if branch(release) <= branch(version)), OLDEST)


def add_untested_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--untested', action='store_true', default=bool(os.environ.get(UNTESTED_VARIABLE)),
                        help=f'take a Mesa of a later branch than that of {NEWEST}, at the risk of wrong code')


def refuse_untested(mesa: str) -> None:
    if mesa not in RELEASES and branch(version := version_of(Path(mesa))) > branch(NEWEST):
        raise UserError(f'{mesa} is Mesa {version}, of a later branch than any tested, the newest being {NEWEST}. '
                        'It may have hardware rules that our schedulers do not know, and breaking one can hang a '
                        'GPU. --untested takes it all the same')


def layout(mesa: str) -> Layout:
    if mesa in RELEASES:
        return RELEASES[mesa].layout
    tree = Path(mesa)
    version = version_of(tree)
    options = b''.join(path.read_bytes() for path in (tree / 'meson.options', tree / 'meson_options.txt')
                       if path.exists())
    return Layout(version, tuple(name for name in OLD_FEATURES if f"'{name}'".encode() in options),
                  'src/mapi/es2api' if (tree / 'src/mapi/es2api/meson.build').exists() else 'src/mesa/glapi/es2api',
                  bool(re.search(rb'with_driver_using_cl = \[[^]]*crocus', (tree / 'meson.build').read_bytes())))


def base(mesa: str) -> str:
    return base_for(layout(mesa).version)


def parse(text: str) -> str:
    """The value of --mesa."""
    if text in RELEASES:
        return text
    if not Path(text).is_dir() or not text:
        raise argparse.ArgumentTypeError(f'Mesa {text} is not supported by name, and is no directory; '
                                         f'choose {", ".join(RELEASES)}, or give a source tree')
    try:
        version_of(Path(text))
    except UserError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return str(Path(text).resolve())
