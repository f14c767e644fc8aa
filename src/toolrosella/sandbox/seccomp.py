"""A seccomp filter for what neither namespaces nor Landlock cover.

It is assembled here because libseccomp is not on every machine, and the fallback must need nothing installed.
"""

import errno
import os
import socket
import stat
import struct
from dataclasses import dataclass
from functools import cache

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column of _NUMBERS, audit code
_NUMBERS: dict[str, tuple[int | None, int | None]] = {
    "add_key": (248, 217),
    "bind": (49, 200),
    "bpf": (321, 280),
    "chmod": (90, None),
    "chown": (92, None),
    "connect": (42, 203),
    "creat": (85, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
    "fchown": (93, 55),
    "fchownat": (260, 54),
    "fcntl": (72, 25),
    "file_setattr": (469, 469),
    "fremovexattr": (199, 16),
    "fsetxattr": (190, 7),
    "futimesat": (261, None),
    "io_uring_setup": (425, 425),
    "ioctl": (16, 29),
    "keyctl": (250, 219),
    "kill": (62, 129),
    "lchown": (94, None),
    "link": (86, None),
    "linkat": (265, 37),
    "lremovexattr": (198, 15),
    "lsetxattr": (189, 6),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "msgctl": (71, 187),
    "msgget": (68, 186),
    "msgrcv": (70, 188),
    "msgsnd": (69, 189),
    "open": (2, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "perf_event_open": (298, 241),
    "pidfd_send_signal": (424, 424),
    "prlimit64": (302, 261),
    "removexattr": (197, 14),
    "removexattrat": (466, 466),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "request_key": (249, 218),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "seccomp": (317, 277),
    "semctl": (66, 191),
    "semget": (64, 190),
    "semop": (65, 193),
    "semtimedop": (220, 192),
    "setsockopt": (54, 208),
    "setxattr": (188, 5),
    "setxattrat": (463, 463),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "shmget": (29, 194),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "syslog": (103, 116),
    "tgkill": (234, 131),
    "tkill": (200, 130),
    "truncate": (76, 45),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "userfaultfd": (323, 282),
    "utime": (132, None),
    "utimensat": (280, 88),
    "utimes": (235, None),
}
_KERNEL_SERVICES = "add_key keyctl request_key bpf perf_event_open userfaultfd io_uring_setup syslog"
_SHARED_IPC = "shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink"
_ATTRIBUTES = "setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat"
_MODE_ARGUMENT = {"chmod": 1, "fchmod": 1, "fchmodat": 2, "fchmodat2": 2}
_OWNERS = "chown fchown lchown fchownat"
_RARE_METADATA = "fchmodat2 utime utimes futimesat file_setattr"  # the C library does without them
_FILE_FLAG_REQUESTS = (0x40086602, 0x40046602, 0x401C5820, 0x40087602, 0x40806685)  # chattr's, and fs-verity's
_AF_NETLINK = 16
TRAP = -1  # in place of an error: the broker answers

_LOAD, _AND, _SKIP, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x05, 0x15, 0x35, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_X32_CALLS = 0x40000000
_WORD = 0xFFFFFFFF


@dataclass(frozen=True)
class Rule:
    """Fail a call, unless the bits `mask` of one argument are among `allowed` (or, with `refused`, not among those).

    A call that passes meets the later rules.
    """

    call: str
    error: int = errno.EPERM
    argument: int = 0
    mask: int = _WORD
    allowed: tuple[int, ...] = ()
    refused: tuple[int, ...] = ()


def supported() -> bool:
    return os.uname().machine in _ARCHITECTURES


def number_of(call: str) -> int:
    return _NUMBERS[call][_ARCHITECTURES[os.uname().machine][0]] or 0


@cache
def name_of(number: int) -> str:
    return next(call for call in _NUMBERS if number_of(call) == number)


def common_rules(families: tuple[int, ...]) -> list[Rule]:
    return [
        Rule("socket", errno.ENETUNREACH, allowed=families),  # as in an empty namespace, so it gets the same advice
        *(Rule(call, errno.ENOSYS) for call in _KERNEL_SERVICES.split()),
        *(Rule(call, argument=mode, mask=stat.S_ISUID, allowed=(0,)) for call, mode in _MODE_ARGUMENT.items()),
    ]


def internet_families() -> tuple[int, ...]:
    """The resolver asks netlink which addresses the machine has."""
    return (socket.AF_INET, socket.AF_INET6, _AF_NETLINK)


def rules_without_namespaces() -> list[Rule]:
    return [
        *(Rule(call, errno.ENOSYS) for call in _SHARED_IPC.split()),
        *(Rule(call, errno.ENOTSUP) for call in _ATTRIBUTES.split()),
        # Landlock does not cover a file's owner, mode, times or flags. What the broker does not take is refused.
        *(Rule(call, 0) for call in _OWNERS.split()),  # a success that changes nothing, since archivers insist
        *(Rule(call, errno.ENOSYS) for call in _RARE_METADATA.split()),
        *(Rule(call) for call in (*_MODE_ARGUMENT, "utimensat")),
        Rule("ioctl", argument=1, refused=_FILE_FLAG_REQUESTS),
        Rule("prlimit64", allowed=(0,)),
        Rule("kill", refused=(_WORD,)),  # -1, which is every process of the user
    ]


def assemble(rules: list[Rule]) -> bytes:
    """Classic BPF. Calls through another architecture's entry, which has other numbers, all fail."""
    column, architecture = _ARCHITECTURES[os.uname().machine]
    unknown = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), unknown]
    program += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32_CALLS), unknown]
    for rule in rules:
        if (number := _NUMBERS[rule.call][column]) is not None:
            verdict = _verdict(rule)
            program += [(_IF_EQUAL, 0, len(verdict), number), *verdict]
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _verdict(rule: Rule) -> list[tuple[int, int, int, int]]:
    fail = (_RETURN, 0, 0, _NOTIFY if rule.error == TRAP else _FAIL | rule.error)
    values = rule.refused or rule.allowed
    tests = [(_IF_EQUAL, len(values) - index, 0, value) for index, value in enumerate(values)]
    load = [(_LOAD, 0, 0, 16 + 8 * rule.argument), (_AND, 0, 0, rule.mask)]
    return [*load, *tests, *([(_SKIP, 0, 0, 1)] if rule.refused else []), fail, (_LOAD, 0, 0, 0)]
