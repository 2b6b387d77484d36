"""Runs Ansible modules on a host, each in a fork of this interpreter.

A request is a line of JSON on stdin: the module's import name, and the text that it reads.
Two lines answer it: the process group of the fork, and then its status, result, stdout and stderr.
"""

import atexit
import contextlib
import gc
import importlib
import io
import json
import os
import re
import runpy
import site
import sys
import tempfile
from typing import IO

ROOT = os.path.dirname(os.path.abspath(__file__))
SCRATCH, OUTPUT_LIMIT = sys.argv[1], int(sys.argv[2])


def answer(value: object) -> None:
    # The mark sets it apart from whatever else the interpreter prints.
    line = "\n\x1e" + json.dumps(value, ensure_ascii=False) + "\n"
    sys.stdout.buffer.write(line.encode(errors="replace"))
    sys.stdout.flush()


def result_in(stdout: str) -> object:
    """As under Ansible, other lines may stand around it. A number that the agent cannot hold becomes text."""
    decoder = json.JSONDecoder(parse_int=lambda it: int(it) if len(it) < 20 else it, parse_constant=str)
    for start in re.finditer("^{", stdout, re.MULTILINE):
        with contextlib.suppress(ValueError):
            return decoder.raw_decode(stdout, start.start())[0]
    return None


def text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(OUTPUT_LIMIT).decode(errors="replace")


def serve() -> str:
    """Returns only in a fork, with the name of the module to run."""
    for line in sys.stdin.buffer:
        name, arguments = json.loads(line)
        with tempfile.TemporaryFile(dir=SCRATCH) as out, tempfile.TemporaryFile(dir=SCRATCH) as err:
            fork = os.fork()
            if fork == 0:
                os.setpgid(0, 0)
                answer(os.getpid())
                with open(os.devnull) as null:
                    for number, file in enumerate((null, out, err)):
                        os.dup2(file.fileno(), number)
                sys.stdin = io.TextIOWrapper(io.BytesIO(arguments.encode()), encoding="utf-8")
                return str(name)
            _, status = os.waitpid(fork, 0)
            code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
            stdout = text_of(out)
            answer([code, result_in(stdout), stdout, text_of(err)])
    sys.exit()


@atexit.register
def skip_teardown() -> None:
    """Runs after the module's own exit handlers. Unloading the library takes longer than many modules."""
    if exit_code is not None:
        gc.collect()
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(exit_code)


exit_code = None
del sys.argv[1:]
sys.path.insert(0, ROOT)
# The module's own import then fails in the same way, and reports it.
with contextlib.suppress(Exception):
    importlib.import_module("ansible.module_utils.basic")
# Spares each fork a walk over these objects as it exits.
getattr(gc, "freeze", gc.collect)()

module = serve()
# An earlier step may have installed a library.
site.main()
importlib.invalidate_caches()
# A module that starts itself again under another Python reads these two.
context = {"_module_fqn": module, "_modlib_path": ROOT}
try:
    runpy.run_module(module, context, "__main__", alter_sys=True)
except SystemExit as end:
    if not isinstance(end.code, int):
        raise
    exit_code = end.code
