"""The keys of lib/core/conf/keys.h, read from its text."""

import re
from dataclasses import dataclass

from support.shell import SOURCE

HEADER = SOURCE / "lib/core/conf/keys.h"
DECLARATION = re.compile(r'(?:(\w+)\(\s*)?\b(text|integer|number|boolean|size|prefix)\(\s*\{?"([^"]+)"')


@dataclass(frozen=True)
class Key:
    name: str
    type: str
    support: str
    members: tuple[str, ...]  # ("map", "max_attempts") for keys.map.max_attempts.


def leaves_of(header: str, struct: str) -> list[tuple[str, ...]]:
    """The members that lead to each key within a struct of twins, in their order."""
    body = re.search(rf"struct {struct} \{{(.*?)\}};", header, re.DOTALL)
    if not body:
        return [()]
    fields = re.findall(r"^  (\w+) (\w+);", body[1], re.MULTILINE)
    return [(name, *rest) for kind, name in fields for rest in leaves_of(header, kind)]


def read_keys() -> list[Key]:
    header = HEADER.read_text()
    members = re.findall(r"^  (\w+Keys?) (\w+) =(.*?[)}]);", header, re.MULTILINE | re.DOTALL)
    found = [
        Key(name, kind, support or "supported", (member, *leaf))
        for struct, member, value in members
        for leaf, (support, kind, name) in zip(leaves_of(header, struct), DECLARATION.findall(value), strict=False)
    ]
    assert len(found) == len(DECLARATION.findall(header))
    return found


KEYS = read_keys()
SUPPORTED = [key for key in KEYS if key.support == "supported"]
PROVIDED = [key for key in KEYS if key.support == "provided"]
