"""The controller's half of mcpctl_mirror: it packs the entries in src, and sends them to the module."""

import os
import tarfile
import tempfile

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase


def is_below(path, folder):
    return path.startswith(folder.rstrip("/") + "/")


class ActionModule(ActionBase):
    TRANSFERS_FILES = True

    def run(self, tmp=None, task_vars=None):
        super().run(tmp, task_vars)
        try:
            src, dest = os.path.abspath(os.path.expanduser(self._task.args["src"])), self._task.args["dest"]
            entries = self.entries(src)
            remote = self._connection._shell.join_path(self._connection._shell.tmpdir, "spec.tar")
            with tempfile.NamedTemporaryFile() as local:
                with tarfile.open(local.name, "w:gz", compresslevel=1) as archive:
                    for entry in entries:
                        if os.path.lexists(path := os.path.join(src, entry)):
                            self.pack(archive, path, entry, path)
                self._transfer_file(local.name, remote)
            self._fixup_perms2((self._connection._shell.tmpdir, remote))
            return self._execute_module(module_args=dict(archive=remote, dest=dest, entries=entries), task_vars=task_vars)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def entries(self, src):
        paths = {os.path.normpath(os.path.join(src, entry)) for entry in self._task.args["entries"]}
        for path in paths:
            if not is_below(path, src):
                raise AnsibleActionFail("mcpctl_spec_files: %s is not a file or folder in %s" % (path, src))
        return sorted(os.path.relpath(path, src) for path in paths if not any(is_below(path, other) for other in paths))

    def pack(self, archive, path, name, top):
        """Adds path as name. A link stays one if it leads to something else in the folder top."""
        member = tarfile.TarInfo(name)
        if os.path.islink(path):
            target = os.readlink(path)
            if not os.path.isabs(target) and is_below(os.path.normpath(os.path.join(os.path.dirname(path), target)) + "/", top) and path != top:
                member.type, member.linkname = tarfile.SYMTYPE, target
                archive.addfile(member)
                return
            if is_below(os.path.realpath(os.path.dirname(path)) + "/", os.path.realpath(path)) or not os.path.exists(path):
                raise AnsibleActionFail("the link %s leads nowhere, or to a folder that holds it" % path)
            top = path
        if os.path.isdir(path):
            member.type, member.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(member)
            for child in sorted(os.listdir(path)):
                self.pack(archive, os.path.join(path, child), name + "/" + child, top)
        elif os.path.isfile(path):
            # A plugin's hash covers the executable bit. The others would keep a file private.
            member.mode = 0o755 if os.stat(path).st_mode & 0o100 else 0o644
            plain = self._loader.get_real_file(path)  # It may be in a vault.
            try:
                member.size = os.path.getsize(plain)
                with open(plain, "rb") as content:
                    archive.addfile(member, content)
            finally:
                self._loader.cleanup_tmp_file(plain)
