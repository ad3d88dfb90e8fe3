"""What the tests of --spread share."""

import re

from support.jobs import script
from support.shell import Shell

RECORD_COUNTERS = (
    "Map input records",
    "Map output records",
    "Map output bytes",
    "Combine input records",
    "Combine output records",
    "Reduce input groups",
    "Reduce input records",
    "Reduce output records",
)
SUM = r"""awk -F'\t' 'NR > 1 && $1 "" != k { print k "\t" n; n = 0 } { k = $1 ""; n += $2 }
    END { if (NR) print k "\t" n }'"""


def slow(sh: Shell, name: str) -> None:
    """Writes a cat that seems well worth spreading, since it waits twice early on, unless $QUICK is set."""
    script(
        sh,
        name,
        """test -z "$QUICK" || exec cat
        exec perl -ne 'print; select(undef, undef, undef, 0.15) if $. == 40 || $. == 500'""",
    )


def added(log: str, role: str) -> int:
    """How many more processes than tasks a job's log tells of."""
    return sum(map(int, re.findall(rf"--spread started (\d+) more {role}", log)))


def counters_in(log: str, names: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in re.findall(r"\t\t(.*)=(\d+)", log) if name in names}
