# SPDX-License-Identifier: MIT
"""A run outlives whatever happens to one file. The runner here is a script that misbehaves to order."""
import os
import re
import select
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from mesa_sched.base import paths, targets
from mesa_sched.base.errors import UserError
from mesa_sched.inputs import corpus
from mesa_sched.inputs.limits import Limits
from mesa_sched.measure import benchmark, log, session

# Each "shader" is Python, run where the driver would compile.
RUNNER = f'''#!{sys.executable} -uIS
import os, resource, time
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
print('\\x1eready', os.environ.get('RENDERER', 'script'))
while path := b''.join(iter(lambda: os.read(0, 1).strip(b'\\0'), b'')):
    inst, seconds = 1, 0.001
    exec(open(path).read())
    print(f'\\x1emessage VS shader: {{inst}} inst\\n\\x1elinked vertex\\n\\x1edone {{seconds}}')
'''


def driver(directory: Path, **environment: str) -> session.Driver:
    runner = directory / 'runner'
    runner.write_text(RUNNER)
    runner.chmod(0o755)
    return session.Driver(targets.lookup('hsw'), runner, environment, {'variant': 'ours'}, has_our_schedulers=True)


def write(directory: Path, *scripts: str) -> list[Path]:
    directory.mkdir(exist_ok=True)
    for i, script in enumerate(scripts):
        (directory / f'{i}.shader_test').write_text(script)
    return corpus.find([directory])


def run(directory: Path, *scripts: str, **settings: Any) -> log.Log:
    return session.collect(driver(directory), write(directory, *scripts), session.Settings(**settings))


@pytest.mark.parametrize('script, limits, kind, reason', [
    ('os.kill(os.getpid(), 11)', Limits(), log.CRASHED, 'Segmentation fault'),
    ('print("Assertion failed", end=""); os.abort()', Limits(), log.CRASHED, 'Aborted: Assertion failed'),
    ('os._exit(0)', Limits(), log.CRASHED, 'exit status 0'),
    ('print("sched check failed: qpu: order\\ndump"); os.abort()', Limits(), log.CHECK_FAILED, 'qpu: order'),
    ('while True: pass', Limits(seconds=0.3), log.TIMED_OUT, '--time-limit'),
    ('while True: print("noise")', Limits(seconds=0.3), log.TIMED_OUT, '--time-limit'),
    ('time.sleep(600)', Limits(seconds=0.1), log.TIMED_OUT, 'no answer'),
    ('hoard = b"x" * (80 << 20)', Limits(memory_mb=60), log.OUT_OF_MEMORY, 'over 60 MiB'),
    ('os.abort()' + ' ' * 2000, Limits(size_mb=0.001), log.REFUSED, 'over the limit of 0.001 MiB'),
])
def test_fault_is_named_and_the_rest_go_on(tmp_path: Path, script: str, limits: Limits, kind: str, reason: str) -> None:
    result = run(tmp_path, 'inst = 5', script, 'inst = 7', limits=limits, forward_output=False)
    [problem] = result.problems
    assert (Path(problem.path).name, problem.kind) == ('1.shader_test', kind)
    assert reason in problem.reason
    assert [values['inst'] for key, values in result.shaders.items() if key.path != problem.path] == [5, 7]


@pytest.mark.parametrize('output, reason', [
    ('ra validation fail: wrong definition reaches source ssa_3\nfailing shader:\nblock0 {\n}',
     'ra validation fail: wrong definition reaches source ssa_3'),
    ('NIR validation failed after nir_schedule\n1 errors:\nimpl main {\nerror: src->ssa (nir_validate.c:9)\n}',
     'NIR validation failed after nir_schedule: error: src->ssa (nir_validate.c:9)'),
    ('v3d_qpu_validate at ip 4: SFU write too soon:\nnop ; nop *** ERROR ***\nnop ; nop',
     'v3d_qpu_validate at ip 4: SFU write too soon'),
    ("ASSERT: Scalar FS validation failed!\nmov(8) g1\nelk_fs_validate.cpp:7: A <= B failed\n  A = 2",
     'ASSERT: Scalar FS validation failed!: elk_fs_validate.cpp:7: A <= B failed'),
    ('error: harmless\nunknown opcode {\n}', 'unknown opcode {'),
])
def test_a_crash_is_named_by_the_complaint_and_not_the_dump(tmp_path: Path, output: str, reason: str) -> None:
    [problem] = run(tmp_path, f'print({output!r}); os.abort()', forward_output=False).problems
    assert problem.reason == f'Aborted: {reason}'


@pytest.mark.parametrize('ending', [signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
def test_runners_end_with_the_command(tmp_path: Path, ending: int) -> None:
    os.mkfifo(tmp_path / 'pid')
    stuck = f'print(os.getpid(), file=open("{tmp_path}/pid", "w"), flush=True); time.sleep(60)'
    script = ('import sys, pathlib, test_supervision as this; '
              'this.run(pathlib.Path(sys.argv[1]), sys.argv[2], progress=False)')
    with subprocess.Popen([sys.executable, '-c', script, tmp_path, stuck],
                          env={'PYTHONPATH': f'{paths.ROOT}/bin:{paths.ROOT}/bin/tests'}) as command:
        with open(tmp_path / 'pid') as pipe:
            runner = os.pidfd_open(int(pipe.readline()))
        command.send_signal(ending)
    assert select.select([runner], [], [], 20)[0]


def test_mapped_files_are_no_part_of_the_peak(tmp_path: Path) -> None:
    (tmp_path / 'library').write_bytes(b'x' * (64 << 20))
    script = f'import mmap; file = open("{tmp_path}/library"); library = mmap.mmap(file.fileno(), 0, prot=1)\n'
    assert 0 < run(tmp_path, script + 'library.find(b"y")').peak_kb < 32 << 10


def test_order_is_stable_and_workers_are_reused(tmp_path: Path) -> None:
    result = run(tmp_path, 'time.sleep(0.5); inst = os.getpid()', *['inst = os.getpid()'] * 8, jobs=2)
    assert [Path(key.path).stem for key in result.shaders] == list('012345678')
    assert len({values['inst'] for values in result.shaders.values()}) == 2


def test_fifo_and_dangling_link_are_refused(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / 'fifo.shader_test')
    (tmp_path / 'link.shader_test').symlink_to('nowhere')
    (tmp_path / 'loop').symlink_to('.')
    assert [problem.kind for problem in run(tmp_path, '').problems] == [log.REFUSED] * 2


def test_second_compile_is_untimed_and_must_agree(tmp_path: Path) -> None:
    second = 'if "MESA_SCHED_DEBUG" in os.environ: '
    result = run(tmp_path, second + 'seconds = 99; print("sched stats: pass=elk cost=4")', second + 'inst = 2',
                 figures=True)
    assert result.cpu_seconds == 0.002
    assert [(call.name, call.counts) for call in result.calls] == [('elk', {'cost': 4})]
    assert [(Path(problem.path).stem, problem.kind) for problem in result.problems] == [('1', log.UNSTABLE)]


def test_shader_db_reads_only_the_statistics(tmp_path: Path) -> None:
    files = write(tmp_path, 'print("\\x1efailed link error: vertex shader: bad")')
    lines = list(session.log_lines(driver(tmp_path), files, session.Settings()))
    assert [line for line in lines if re.search(r'\S+ - .* shader: ', line)] == [f'{files[0]} - VS shader: 1 inst']
    assert lines[-1].startswith('Thread 0 took 0.001 seconds and compiled 1 shaders')


def test_software_fallback_is_an_error(tmp_path: Path) -> None:
    with pytest.raises(UserError, match='Mesa loaded softpipe'):
        session.collect(driver(tmp_path, RENDERER='softpipe'), write(tmp_path, ''), session.Settings())


def test_missing_path_and_empty_directory_are_errors(tmp_path: Path) -> None:
    with pytest.raises(UserError, match='no such file'):
        corpus.find([tmp_path / 'typo'])
    with pytest.raises(UserError, match='no .shader_test files'):
        corpus.find([tmp_path])


def test_shards_partition_the_corpus(tmp_path: Path) -> None:
    files = write(tmp_path, *[''] * 7)
    shards = [corpus.take_shard(corpus.find([files[3], tmp_path]), corpus.Shard(number, 3)) for number in (1, 2, 3)]
    assert sorted(sum(shards, [])) == files
    assert list(map(len, shards)) == [3, 2, 2]


@pytest.mark.parametrize('text', ['0/2', '3/2', '1', '1/', 'a/b', '-1/2'])
def test_bad_shard(text: str) -> None:
    with pytest.raises(ValueError, match='a shard is I/N'):
        corpus.Shard.parse(text)


def test_bench_beside_stock(tmp_path: Path) -> None:
    files = write(tmp_path, 'seconds = int(os.environ["COST"])', 'seconds = 1')
    rows = benchmark.beside_stock(driver(tmp_path, COST='3'), driver(tmp_path, COST='1'), files, session.Settings(),
                                  repeat=2, each=True)
    assert [(row.name, row.milliseconds) for row in rows] == [
        ('0', (3000, 1000)), ('1', (1000, 1000)), ('together', (4000, 2000))]


def test_bench_takes_turns_by_file_and_keeps_each_files_best(tmp_path: Path) -> None:
    # Each compile costs as many seconds as there have been compiles.
    script = f'turns = open("{tmp_path}/turns", "a"); turns.write("x"); turns.flush(); seconds = turns.tell()'
    [row] = benchmark.beside_stock(driver(tmp_path), driver(tmp_path), write(tmp_path, script, script),
                                   session.Settings(), repeat=2, each=False)
    assert row.milliseconds == (1000 + 4000, 2000 + 3000)


def shapes(directory: Path) -> dict[str, tuple[Path, Path]]:
    return benchmark.pair_shapes(directory / 'small', directory / 'large', corpus.find([directory]))


def test_bench_names_a_fault_and_does_not_repeat_it(tmp_path: Path) -> None:
    script = f'open("{tmp_path}/turns", "a").write("x"); os.abort()'
    write(tmp_path / 'small', '')
    [file] = write(tmp_path / 'large', script)
    [row] = benchmark.scaling(driver(tmp_path), shapes(tmp_path), session.Settings(), repeat=3)
    assert (row.failed, row.notes) == (True, [f'large: {file}: crashed: Aborted'])
    assert (tmp_path / 'turns').read_text() == 'x'


def test_bench_scaling_takes_the_largest_call(tmp_path: Path) -> None:
    call = 'print("sched stats: pass=nir time_us={} memory_kb={} work=1")\n'
    write(tmp_path / 'small', call.format(1000, 10) + call.format(5, 1))
    write(tmp_path / 'large', call.format(7, 1) + call.format(20000, 90))
    [row] = benchmark.scaling(driver(tmp_path), shapes(tmp_path), session.Settings(), repeat=1)
    assert (row.name, row.milliseconds, row.memory_kb) == ('0 nir', (1, 20), (10, 90))
    assert row.exceeds(15) and not row.exceeds(20)
