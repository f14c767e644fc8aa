"""A program: the parent of a confined tree where there is no process namespace.

It stays outside the sandbox, adopts orphans, and kills them all when the program ends, when it is told to, or when the
host dies. It imports little and nothing of ours, since it runs at every start. With `--trap` it only puts a program
under the host's broker.
"""

import ctypes
import marshal
import os
import resource
import signal
import struct
import sys
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LINUX = sys.platform == "linux"
CANNOT_START = 127
ENDINGS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
AWAITED = {*ENDINGS, signal.SIGCHLD, signal.SIGALRM}

PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38
SET_MODE_FILTER, NEW_LISTENER, CAPABILITY_VERSION = 1, 8, 0x20080522
CREATE_RULESET, ADD_RULE, RESTRICT_SELF, PATH_BENEATH = 444, 445, 446, 1

libc = ctypes.CDLL(None, use_errno=True)


def main() -> int:
    if sys.argv[1] == "--trap":
        default_signals()
        confine_calls(bytes.fromhex(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
        os.execv(sys.argv[5], sys.argv[5:])
    signal.signal(signal.SIGCHLD, lambda *_: None)  # macOS discards a signal that has no handler
    signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED)
    with open(int(sys.argv[1]), "rb") as pipe:
        orders = marshal.loads(pipe.read())
    if LINUX:
        prctl(PR_SET_CHILD_SUBREAPER, 1)
        prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
    else:
        signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
    program = os.fork()
    if program == 0:
        become(orders)
    for descriptor in (0, 1, *orders["passed"]):
        with suppress(OSError):
            os.close(descriptor)
    code = wait_for(program, orders["host"])
    kill_all(program)
    remove(orders["temporary"])
    return code


def become(orders: "dict[str, Any]") -> None:
    try:
        os.setpgid(0, 0)
        default_signals()
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.chdir(orders["cwd"])
        for kind, values in orders["limits"]:
            resource.setrlimit(kind, values)
        import _socket  # noqa: F401 - our interpreter may soon be unreadable
        import warnings  # noqa: F401 - execvpe imports it

        if orders["landlock"]:
            restrict(**orders["landlock"])
        os.execvpe(orders["command"][0], orders["command"], orders["env"])
    except (OSError, ValueError) as error:
        print(f"Cannot start {orders['command'][0]}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(CANNOT_START)


def default_signals() -> None:
    """Python ignores the first two, a shell's background job the third, and that would be inherited."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


def restrict(handled: int, scoped: int, rules: "list[tuple[str, int]]", calls: "tuple[bytes, int, int]") -> None:
    restrict_files(handled, scoped, rules)
    # With no new privileges, even root does not get its capabilities back from exec.
    checked(libc.capset(struct.pack("Ii", CAPABILITY_VERSION, 0), bytes(24)))
    confine_calls(*calls)


def new_ruleset(handled: int, scoped: int) -> int:
    attributes = struct.pack("QQQ", handled, 0, scoped)
    return checked(libc.syscall(CREATE_RULESET, attributes, ctypes.c_size_t(len(attributes)), 0))


def restrict_files(handled: int, scoped: int, rules: "list[tuple[str, int]]") -> None:
    """For the calling thread, and all that it starts."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    ruleset = new_ruleset(handled, scoped)
    for path, rights in rules:
        try:
            place = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            continue  # gone, or not ours to reach: it stays denied
        checked(libc.syscall(ADD_RULE, ruleset, PATH_BENEATH, struct.pack("=Qi", rights, place), 0))
        os.close(place)
    checked(libc.syscall(RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def confine_calls(seccomp: bytes, call: int, broker: int) -> None:
    """`broker` is a socket that waits for the filter's listener, or -1."""
    import _socket

    listener = filter_calls(seccomp, call, listens=broker >= 0)
    if broker >= 0:
        channel = _socket.socket(fileno=broker)
        channel.sendmsg([b"%d" % os.getppid()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
        channel.close()
        os.close(listener)


def filter_calls(seccomp: bytes, call: int, listens: bool) -> int:
    """`call` is this machine's number for seccomp(2)."""
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    instructions = ctypes.create_string_buffer(seccomp)
    program = struct.pack("HP", len(seccomp) // 8, ctypes.addressof(instructions))
    return checked(libc.syscall(call, SET_MODE_FILTER, NEW_LISTENER if listens else 0, program))


def wait_for(program: int, host: int) -> int:
    while os.getppid() == host and signal.sigwait(AWAITED) not in ENDINGS:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == program:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
    return 128 + signal.SIGKILL


def kill_all(program: int) -> None:
    """Those that left the program's group become our children as their parents die."""
    with suppress(OSError):
        os.killpg(program, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for child in children() if LINUX else [program]:
                for kill in (os.kill, os.killpg):
                    with suppress(OSError):
                        kill(child, signal.SIGKILL)
            os.wait()


def children() -> "list[int]":
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def remove(folder: str) -> None:
    try:
        os.rmdir(folder)
    except OSError:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


def prctl(*arguments: int) -> None:
    checked(libc.prctl(*map(ctypes.c_ulong, (*arguments, 0, 0, 0)[:5])))


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), f"the kernel refused the sandbox: {os.strerror(ctypes.get_errno())}")
    return result


if __name__ == "__main__":
    os._exit(main())
