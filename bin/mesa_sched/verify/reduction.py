# SPDX-License-Identifier: MIT
"""Shrinks a .shader_test file with C-Vise.

C-Vise reflows its input as C, which the file's sections would not survive. So it is given each
shader as a file of its own, and its test script puts them together again. The script also saves each
file that is the smallest yet, so the best result is on the disk whenever and however the command ends.
"""
import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..base import child, paths
from ..base.errors import UserError, say
from . import bisection

PLACEHOLDER = '{}'
_STOCK = {bisection.POLICY: 'stock', bisection.VARIANT: 'ours'}
_PASSES = Path(__file__).with_name('reduction.json')
_HEADER = re.compile(rb'^([ \t]*\[(?:require|test|[a-z]+(?: [a-z]+)+)\].*\n)', re.M | re.I)
_INITIALISER = re.compile(rb'\b(float|u?int|bool|[biud]?vec[234]|mat[234]) +\w+ *= *([^;]+);')
_SHADER_HEADER = re.compile(rb'(shader|program)\]', re.I)


@dataclass(frozen=True)
class Failure:
    """What a smaller file must still do."""
    status: int
    text: str
    passes_on_stock: bool


def command_for(command: list[str], original: Path, candidate: str) -> list[str]:
    """The candidate stands for each {} and each mention of the original, or else comes last."""
    def is_file(word: str) -> bool:
        return word == PLACEHOLDER or os.path.realpath(word) == os.path.realpath(original)

    if not any(map(is_file, command[1:])):
        return [*command, candidate]
    return [command[0], *(candidate if is_file(word) else word for word in command[1:])]


def _size(text: bytes) -> int:
    """Without white space, which C-Vise takes out and puts back."""
    return len(b''.join(text.split()))


class Reduction:
    def __init__(self, original: Path, output: Path, command: list[str], directory: Path, seconds: float) -> None:
        self._original, self._output, self._command = original, output, command
        self._directory, self._seconds = directory, seconds
        self._test = directory / 'still-fails'
        self._load(original)

    def _load(self, file: Path) -> None:
        text = b'\n'.join(file.read_bytes().removeprefix(b'\xef\xbb\xbf').splitlines()) + b'\n'
        self._parts: list[Path] = []
        self._shaders: list[Path] = []
        previous = b''
        for number, part in enumerate(_HEADER.split(text)):
            is_shader = number % 2 == 0 and _SHADER_HEADER.search(previous)
            self._parts.append(self._directory / f'{number}.{"c" if is_shader else "txt"}')
            self._parts[-1].write_bytes(part)
            if is_shader and part.strip():
                self._shaders.append(self._parts[-1])
            previous = part
        if not self._shaders:
            raise UserError(f'{file}: no shader section')

    def text(self) -> bytes:
        return b''.join(part.read_bytes().rstrip() + b'\n' for part in self._parts if part.read_bytes().strip())

    def run(self, **settings: str) -> child.Ending:
        candidate = self._directory / 'whole' / self._original.name
        candidate.parent.mkdir(exist_ok=True)
        candidate.write_bytes(self.text())
        return child.run(command_for(self._command, self._original, str(candidate)), {**os.environ, **settings},
                         self._seconds)

    def observe(self, text: str | None) -> Failure:
        ending = self.run()
        if ending.status is None:
            raise UserError(f'the command did not end in {self._seconds:g} s. Raise --time-limit; '
                            'to reduce a hang, put `timeout` in the command')
        if ending.status == 0:
            raise UserError(f'the command passes on {self._original}, so there is no failure to keep')
        if text is None:
            rule = re.search(r'sched check failed: .*', ending.output)
            text = rule[0] if rule else ''
        elif text not in ending.output:
            raise UserError(f'the command fails, but does not print "{text}"')
        status = ending.status if ending.status > 0 else 128 - ending.status  # as the shell gives it
        return Failure(status, text, self.run(**_STOCK).status == 0)

    def _script(self, failure: Failure, saves: bool) -> str:
        """C-Vise runs this in a directory that holds its copies of the shaders."""
        marker = '\0'
        command = ' '.join('"$candidate"' if word == marker else shlex.quote(word)
                           for word in command_for(self._command, self._original, marker))
        parts = shlex.join(part.name if part in self._shaders else str(part) for part in self._parts)
        return '\n'.join([
            '#!/bin/sh',
            f'export TMPDIR={shlex.quote(tempfile.gettempdir())}',
            'mkdir -p whole',
            f'candidate="$PWD"/whole/{shlex.quote(self._original.name)} output="$PWD/output"',
            f'awk 1 {parts} >"$candidate" && cd {shlex.quote(os.getcwd())} || exit 1',
            # In a subshell of its own, so that no word of the command is taken for the shell's.
            f'(exec {command}) </dev/null >"$output" 2>&1',
            f'[ $? = {failure.status} ] || exit 1',
            *[f'grep -qF -e {shlex.quote(failure.text)} "$output" || exit 1'] * bool(failure.text),
            *[f'(export {bisection.as_assignments(_STOCK)}; exec {command}) </dev/null || exit 1']
            * failure.passes_on_stock,
            *[f'best={shlex.quote(str(self._output.absolute()))}',
              f'exec 9>{shlex.quote(str(self._directory / "lock"))} && flock 9',
              'size() { LC_ALL=C tr -d "[:space:]" <"$1" | wc -c; }',
              '[ "$(size "$candidate")" -lt "$(size "$best")" ] || exit 0',
              # The next candidate may take the machine down.
              'cat "$candidate" >"$best.partial" && sync "$best.partial" && mv "$best.partial" "$best"',
              'rm -f "$best.partial"'] * saves,
            ''])

    def _write_test(self, failure: Failure, saves: bool) -> None:
        paths.write_atomically(self._test, os.fsencode(self._script(failure, saves)), 0o755)

    def _still_fails(self, changed: dict[Path, bytes]) -> bool:
        trial = self._directory / 'trial'
        trial.mkdir(exist_ok=True)
        for shader in self._shaders:
            (trial / shader.name).write_bytes(changed.get(shader, shader.read_bytes()))
        return child.run(['env', '--chdir', trial, self._test], os.environ, 2 * self._seconds).status == 0

    def _cut_chains(self, shader: Path) -> None:
        """C-Vise knows no types, so it cannot drop a value that is used. Try a uniform for each of main()'s."""
        head, main, body = shader.read_bytes().partition(b'void main')
        for found in reversed(list(_INITIALISER.finditer(body))):
            cut = body[:found.start(2)] + found[1] + b'(any_value)' + body[found.end(2):]
            text = head + b'uniform int any_value;\n' + main + cut
            if self._still_fails({shader: text}):
                body = cut
                shader.write_bytes(text)

    def _resume(self, failure: Failure) -> None:
        """The output of an earlier run is the place to start from, and is never overwritten by anything worse."""
        size = _size(self.text())
        self._load(self._output)
        self._write_test(failure, saves=False)
        if not self._still_fails({}):
            raise UserError(f'{self._output} exists, and the command does not fail on it in the same way. '
                            'Delete it, or name another --output')
        if _size(self.text()) > size:
            self._load(self._original)
        else:
            say(f'carrying on from {self._output}; delete it to start afresh')

    def prepare(self, failure: Failure) -> None:
        self._write_test(failure, saves=False)
        if self._still_fails(dict.fromkeys(self._shaders, b'')):
            raise UserError('the command fails in the same way on empty shaders. It must read the file that it is '
                            f'given for {PLACEHOLDER}; --match tells one failure from another')
        if self._output.exists() and self._output.stat().st_size:
            self._resume(failure)
        paths.write_atomically(self._output, self.text())
        self._write_test(failure, saves=True)

    def shrink(self, jobs: int) -> None:
        for shader in self._shaders:
            self._cut_chains(shader)
        # What C-Vise leaves goes with our directory, whose own name may be too long for that of a socket.
        scratch = f'/proc/{os.getpid()}/fd/{os.open(self._directory, os.O_RDONLY)}'
        if child.complete(['cvise', '--n', str(jobs), '--timeout', str(round(2 * self._seconds) + 1), '--tidy',
                           '--skip-key-off', '--pass-group-file', _PASSES, self._test,
                           *(shader.name for shader in self._shaders)],
                          env={**os.environ, 'TMPDIR': scratch}, cwd=self._directory, stdin=subprocess.DEVNULL,
                          stdout=sys.stderr, start_new_session=True).returncode:
            raise UserError(f'C-Vise stopped, for the reason above. The best so far is in {self._output}')
        # C-Vise's last pass indents the shaders.
        if _size(self.text()) <= _size(self._output.read_bytes()):
            paths.write_atomically(self._output, self.text())
