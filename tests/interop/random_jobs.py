"""Random Streaming jobs whose output Hadoop defines to the byte.

Hadoop leaves the order of a key's values open, so here the first field of a line determines the rest. The jobs
also keep clear of the defects in pipes-compatibility(7), such as ties between numeric key fields.
"""

import bz2
import gzip
import zlib
from collections.abc import Callable
from pathlib import Path
from random import Random

MAPRED = "org.apache.hadoop.mapred."
IO = "org.apache.hadoop.io."
COMPRESS = "mapreduce.output.fileoutputformat.compress"
CODECS = ["Default", "Gzip", "BZip2", "Snappy", "Lz4"]
PACKERS: dict[str, Callable[[bytes], bytes]] = {".gz": gzip.compress, ".bz2": bz2.compress, ".deflate": zlib.compress}
LETTERS = [*(bytes([letter]) for letter in b"abcAZ09_~"), "é".encode(), "漢".encode(), "😀".encode(), b"\xff", b"\x80"]
FIELDS = 4


class RandomJob:
    def __init__(self, seed: int, folder: Path) -> None:
        self.chance = Random(seed)
        self.folder = folder
        self.settings: dict[str, object] = {}
        self.flags: list[object] = []
        self.separator = self.chance.choice(["\t", "\t", ",", ".", " ", "|"])
        kinds = [self.shuffle, self.shuffle, self.key_fields, self.key_fields, self.map_only, self.map_only]
        self.chance.choice([*kinds, self.aggregate, self.stock_classes, self.binary_framing])()
        self.choose_output()

    @property
    def words(self) -> list[str]:
        """All but -output."""
        return [f"-D{key}={value}" for key, value in self.settings.items()] + [str(flag) for flag in self.flags]

    def maybe(self, key: str, *values: object) -> None:
        if self.chance.random() < 0.4:
            self.settings[key] = self.chance.choice(values)

    def word(self, least: int = 0) -> bytes:
        return b"".join(self.chance.choices(LETTERS, k=self.chance.randint(least, 5)))

    def ragged_fields(self) -> list[bytes]:
        return [self.word() for _ in range(self.chance.randint(0, FIELDS))]

    def lines(self, fields: Callable[[], list[bytes]]) -> list[bytes]:
        firsts = sorted({self.word(1) for _ in range(self.chance.choice([3, 40, 400]))})
        pool = [self.separator.encode().join([first, *fields()]) for first in firsts]
        return self.chance.choices(pool, k=self.chance.choice([5, 100, 2000]))

    def write_input(self, lines: list[bytes], packs: bool = True, ends: tuple[bytes, ...] = (b"\n", b"\r\n")) -> None:
        count = self.chance.randint(1, 3)
        largest = 0
        for number in range(count):
            text = b"".join(line + self.chance.choice(ends) for line in lines[number::count])
            text = self.chance.choice([b"", b"", b"\xef\xbb\xbf"]) + text[: self.chance.choice([None, -1])]
            suffix = self.chance.choice(["", "", "", *PACKERS]) if packs else ""
            path = self.folder / f"in{number}{suffix}"
            largest = max(largest, path.write_bytes(PACKERS[suffix](text) if suffix else text))
            self.flags += ["-input", path]
        self.maybe("fs.local.block.size", largest // self.chance.randint(2, 3) + 8)

    def choose_reducers(self, *reducers: str) -> None:
        self.flags += ["-numReduceTasks", self.chance.choice([1, 2, 3, 5])]
        if reducer := self.chance.choice(reducers):
            self.flags += ["-reducer", reducer]
        self.maybe("mapreduce.map.output.compress", "true")

    def frame_reducer(self) -> None:
        self.maybe("stream.reduce.input.field.separator", self.separator, "::", "é")
        self.maybe("stream.reduce.output.field.separator", self.separator, "::", "a")
        self.maybe("stream.num.reduce.output.key.fields", 1, 2, 3)

    def key_range(self) -> str:
        first = self.chance.randint(1, FIELDS)
        last = self.chance.choice(["", f",{first}", f",{first + 1}", f",{first + 1}.{self.chance.randint(0, 2)}"])
        return f"-k{first}{self.chance.choice(['', '', '.1', '.2'])}{last}"

    def shuffle(self) -> None:
        self.separator = self.chance.choice([self.separator, "::", "→"])
        self.write_input(self.lines(self.ragged_fields) + [b""] * 2, ends=(b"\n", b"\r\n", b"\r"))
        self.settings["stream.map.output.field.separator"] = self.separator
        self.maybe("stream.num.map.output.key.fields", 1, 2, 3, 9)
        self.flags += ["-mapper", self.chance.choice(["cat", "grep -av -e ^a -e Z", "sed p"])]
        self.settings["stream.non.zero.exit.is.failure"] = "false"
        self.frame_reducer()
        self.choose_reducers("", "cat", "uniq -c", "wc -lc", MAPRED + "lib.IdentityReducer")
        if len(self.separator.encode()) == 1 and self.chance.random() < 0.6:
            self.flags += ["-partitioner", MAPRED + "lib.KeyFieldBasedPartitioner"]
            self.settings["mapreduce.map.output.key.field.separator"] = self.separator
            ranges = [self.key_range() for _ in range(self.chance.randint(0, 2))]
            if ranges:
                self.settings["mapreduce.partition.keypartitioner.options"] = " ".join(ranges)

    def key_fields(self) -> None:
        self.separator = self.chance.choice(["\t", ",", "|", " "])

        def fields() -> list[bytes]:
            whole = self.chance.choice([self.chance.randint(1, 9), self.chance.randint(1, 10**25)])
            number = self.chance.choice(["", "-"]) + str(whole) + self.chance.choice(["", ".5", ".25"])
            return [number.encode(), self.word(2), str(self.chance.randint(1, 30)).encode(), self.word()]

        self.write_input(self.lines(fields), ends=(b"\n",))
        orders = ["-k2,2n", "-k2,2nr", "-k3,3", "-k3r,3", "-k3.2,3.2", "-k3.1,3.1r", "-k4n", "-k4,4", "-k3,4"]
        self.settings |= {
            "stream.map.output.field.separator": self.separator,
            "mapreduce.map.output.key.field.separator": self.separator,
            "stream.num.map.output.key.fields": FIELDS,
            "mapreduce.job.output.key.comparator.class": MAPRED + "lib.KeyFieldBasedComparator",
            "mapreduce.partition.keycomparator.options": " ".join(
                [*self.chance.sample(["-r", *orders], self.chance.randint(1, 3)), "-k1,1"]
            ),
            "mapreduce.partition.keypartitioner.options": self.key_range(),
        }
        self.maybe("num.key.fields.for.partition", 1, 2)
        self.maybe("mapreduce.partition.binarypartitioner.left.offset", 1, 2)
        partitioner = self.chance.choice(["KeyFieldBased", "KeyFieldBased", "Hash", "Binary"])
        self.flags += ["-mapper", "cat", "-partitioner", f"{MAPRED}lib.{partitioner}Partitioner"]
        self.frame_reducer()
        self.choose_reducers("", "cat", "uniq -c")

    def map_only(self) -> None:
        name = self.chance.choice(["Text", "Text", "KeyValueText", "lib.NLine", "lib.CombineText"])
        lines = self.lines(self.ragged_fields)
        ends = (b"\n", b"\r\n", b"\r")
        if name == "Text" and self.chance.random() < 0.4:
            self.settings["textinputformat.record.delimiter"] = "<>"
            self.write_input(lines, ends=(b"<>", b"<<>", b"\n"))
        else:
            self.write_input(lines, packs=name != "lib.NLine", ends=ends)
        self.settings["mapreduce.input.lineinputformat.linespermap"] = len(lines) // 4 + 1
        self.maybe("mapreduce.input.keyvaluelinerecordreader.key.value.separator", self.separator, "a")
        self.maybe("mapreduce.input.fileinputformat.split.maxsize", 5 * len(lines))
        self.maybe("stream.map.input.ignoreKey", "true", "false")
        self.maybe("stream.map.input.field.separator", "=", "::")
        self.maybe("stream.map.output.field.separator", self.separator, "=")
        self.maybe("stream.num.map.output.key.fields", 2, 3)
        self.flags += ["-inputformat", f"{MAPRED}{name}InputFormat", "-mapper", "cat", "-numReduceTasks", 0]

    def aggregate(self) -> None:
        def record() -> bytes:
            kinds = ["LongValueSum", "LongValueMax", "LongValueMin", "DoubleValueSum", "StringValueMax"]
            kind = self.chance.choice([*kinds, "StringValueMin", "UniqValueCount", "ValueHistogram"])
            value = self.word(1)
            if kind.startswith("Long"):
                value = b"%d" % self.chance.randint(-(2**62), 2**62)
            elif kind.startswith("Double"):  # Sums of these are exact in any order.
                value = b"%f" % (self.chance.randint(-(10**9), 10**9) / 8)
            return b"%s:%s\t%s" % (kind.encode(), self.chance.choice(LETTERS), value)

        self.write_input([record() for _ in range(self.chance.choice([10, 1500]))], ends=(b"\n",))
        self.flags += ["-mapper", "cat"]
        self.choose_reducers("aggregate")

    def stock_classes(self) -> None:
        self.write_input(self.lines(self.ragged_fields))
        self.settings |= {
            "mapreduce.job.output.key.class": IO + "Text",
            "mapreduce.job.output.value.class": IO + "LongWritable",
            "mapreduce.mapper.regex": self.chance.choice(["[a-c]+", r"\d.", r"(?i)a\w*", r"\p{L}{2}", "^.|.$"]),
        }
        self.flags += ["-mapper", MAPRED + self.chance.choice(["lib.TokenCountMapper", "lib.RegexMapper"])]
        self.flags += self.chance.choice([[], ["-combiner", MAPRED + "lib.LongSumReducer"]])
        self.choose_reducers(MAPRED + "lib.LongSumReducer")

    def binary_framing(self) -> None:
        self.write_input(self.lines(self.ragged_fields))
        self.settings["mapreduce.input.keyvaluelinerecordreader.key.value.separator"] = self.separator
        framing = self.chance.choice(["rawbytes", "rawbytes", "keyonlytext", "typedbytes"])
        if framing == "typedbytes":  # It mends broken UTF-8, which would make keys of different values equal.
            self.flags += ["-numReduceTasks", 0]
        else:
            self.choose_reducers("cat")
        self.flags += ["-inputformat", "KeyValueTextInputFormat", "-mapper", "cat", "-io", framing]

    def choose_output(self) -> None:
        self.maybe("mapreduce.output.textoutputformat.separator", ",", "=>", " ")
        if self.chance.random() < 0.4:
            self.settings[COMPRESS] = "true"
            self.settings[COMPRESS + ".codec"] = f"{IO}compress.{self.chance.choice(CODECS)}Codec"
            self.maybe(COMPRESS + ".type", "BLOCK", "BLOCK", "NONE")
        if self.chance.random() < 0.25:
            self.settings["mapreduce.job.output.key.class"] = IO + "Text"  # Streaming overrides it for a command.
            self.flags += ["-outputformat", MAPRED + "SequenceFileOutputFormat"]
        if self.chance.random() < 0.15:
            self.flags.append("-lazyOutput")
