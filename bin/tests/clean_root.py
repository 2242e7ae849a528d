# SPDX-License-Identifier: MIT
"""Debian systems for arm64, run by qemu-user.

Each command gets a user namespace, and qemu is registered in that alone, which needs Linux 6.7. It needs root too,
for a namespace with all of Debian's users in it.
"""
import contextlib
import os
import shlex
import shutil
import subprocess
import zlib
from pathlib import Path

from mesa_sched.base import child, paths
from mesa_sched.system import apt

_REGISTER = '''
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
'''
# As on a real system, /run is new at each boot.
_BOOT = '''
mount -t proc none "$1/proc"
mount --rbind /dev "$1/dev"
for directory in run sys tmp; do mount -t tmpfs none "$1/$directory"; done
mount --bind -o ro "$2" "$1/mnt"
exec chroot "$1" env -i PATH=/usr/sbin:/usr/bin HOME=/tmp DEBIAN_FRONTEND=noninteractive sh -ec "$3"
'''
_APT_SETTINGS = ('Acquire::Check-Date', 'Acquire::Check-Valid-Until', 'Acquire::http::Proxy', 'Acquire::Languages')


def _emulated(script, *arguments):
    """Returns what it printed. It starts once its users are mapped, which only a process outside can do."""
    inside = ['unshare', '--mount', '--pid', '--fork', '--kill-child', '--mount-proc', 'sh', '-ec', _REGISTER + script,
              'sh', *arguments]
    with child.started(['unshare', '--user', 'sh', '-c', 'echo $$; read mapped; exec "$@"', 'sh', *inside], text=True,
                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        pid = int(process.stdout.readline())
        for kind in ('uid', 'gid'):
            Path(f'/proc/{pid}/{kind}_map').write_text('0 0 65536')
        output = process.communicate('\n')[0]
    assert process.returncode == 0, output
    return output


class Root:
    def __init__(self, tree, files):
        self.tree, self.files = tree, files

    def boot(self, script):
        """Runs the script as root, with `files` at /mnt, and cuts the power."""
        return _emulated(_BOOT, self.tree, self.files, script)

    @contextlib.contextmanager
    def copied(self, tree):
        subprocess.run(['cp', '--archive', '--reflink=auto', self.tree, tree], check=True)
        try:
            yield Root(tree, self.files)
        finally:
            shutil.rmtree(tree)

    def contents(self):
        """Each file's checksum or link's target, but for the records that apt, dpkg and ldconfig keep of their work."""
        skipped = ('var/cache/', 'var/log/', 'var/lib/apt/', 'var/lib/dpkg/status-old')
        return {name: os.readlink(path) if path.is_symlink() else path.is_file() and zlib.crc32(path.read_bytes())
                for path in self.tree.rglob('*') if not (name := str(path.relative_to(self.tree))).startswith(skipped)}


def bootstrap(suite, files):
    """The smallest system that has apt. It is kept, since making it takes minutes."""
    tree = paths.WORK / 'clean-roots' / suite
    if not tree.exists():
        partial = tree.with_suffix('.partial')
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        settings = subprocess.run(['apt-config', 'dump', *_APT_SETTINGS], capture_output=True, text=True).stdout
        _emulated(shlex.join(['mmdebstrap', '--mode=root', '--variant=apt', '--architectures=arm64',
                              '--skip=check/qemu', *(f'--aptopt={line}' for line in settings.splitlines()),
                              '--dpkgopt=force-unsafe-io', suite, str(partial), f'deb {apt.mirror()} {suite} main']))
        partial.rename(tree)
    return Root(tree, files)
