"""What true and false must pass, so that a switch does what its name and help say."""

import re

from msgspec.structs import replace

from toolrosella.evidence.program import Argument

_NEGATIVE_NAME = re.compile(r"(?i)(^|_)(no|not|dont|disable|skip|without|off)(_|$)|^no")
_NEGATIVE_HELP = re.compile(r"(?i)\b(no|not|don'?t|never|disables?|skips?|suppress(es)?|without|omits?|off)\b")
_ON_BY_DEFAULT = re.compile(
    r"(?i)\bdefault\W*(is\W+|to\W+)?(true|on|yes|enabled)\b|\b(on|enabled|true) by default|[(\[]default[)\]]"
)
_NEGATIONS = ((r"^--", "--no-"), (r"^--", "--no"), (r"^--enable-", "--disable-"), (r"^--with-", "--without-"))


def settled(arguments: list[Argument]) -> list[Argument]:
    switches = [each for each in arguments if each.flags and each.count == 0 and not each.repeats]
    return [_settled(each, switches) if each in switches else each for each in arguments]


def _settled(switch: Argument, switches: list[Argument]) -> Argument:
    if switch.sets is None:
        return _from_help(switch, switches)
    undoing = (each for each in switches if isinstance(switch.sets, bool) and each.sets is (not switch.sets))
    other = next((each for each in undoing if (each.variable, each.level) == (switch.variable, switch.level)), None)
    is_negative = _NEGATIVE_NAME.search(switch.name) or _NEGATIVE_HELP.search(switch.help)
    if switch.sets is False and not (switch.absent or other or is_negative) and switch.name == switch.variable:
        return replace(switch, opposite=switch.flags[0], absent=True)
    needs_undoing = other and switch.absent and not switch.opposite
    return replace(switch, opposite=other.flags[0]) if other and needs_undoing else switch


def _from_help(switch: Argument, switches: list[Argument]) -> Argument:
    negations = {re.sub(start, negated, switch.flags[0]) for start, negated in _NEGATIONS} - {switch.flags[0]}
    opposite = next((flag for each in switches for flag in each.flags if flag in negations), switch.opposite)
    is_on = _ON_BY_DEFAULT.search(switch.help) and not _NEGATIVE_NAME.search(switch.name)
    flags = [flag for flag in switch.flags if flag != opposite]
    return replace(switch, flags=flags, opposite=opposite, absent=True if is_on else None)
