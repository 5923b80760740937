"""A wall clock for the command's processes, which a test can set while they run."""

import os
import struct

_AT_START = """
import os, struct, time
file, real = os.open({path!r}, os.O_RDONLY), time.time
time.time = lambda: real() + struct.unpack("d", os.pread(file, 8, 0))[0] * 86400
"""


class WallClock:
    def __init__(self, command):
        (folder := command.folder / "clock").mkdir()
        self._file = folder / "days"
        self._file.write_bytes(bytes(8))
        (folder / "sitecustomize.py").write_text(_AT_START.format(path=str(self._file)))
        paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
        command.environment["PYTHONPATH"] = os.pathsep.join(paths)

    def set(self, days_ahead):
        with self._file.open("r+b") as file:
            file.write(struct.pack("d", days_ahead))
