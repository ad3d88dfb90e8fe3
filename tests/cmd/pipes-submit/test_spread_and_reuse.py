"""Random jobs give the same parts and counters with and without --spread and --reuse.

Each seed makes one job. SPREAD_SEEDS=N tries N, in place of the usual few.
"""

import gzip
import os
from random import Random

import pytest
from support.jobs import BY_FIRST_FIELD, FIELDS, JAVA, LIB, SEQUENCE, files_in, log_of, script, submit, write
from support.spread import RECORD_COUNTERS, SUM, counters_in, slow

COMPARATOR = f"-D mapreduce.job.output.key.comparator.class={LIB}.KeyFieldBasedComparator"


def random_lines(pick, count):
    keys = pick.choice([3, 40, 2000])
    ending = pick.choice(["\n", "\r\n"])
    return "".join(
        f"{pick.choice(['', 'é', '-'])}{pick.randrange(keys)}\t{pick.randrange(50)}\t{pick.getrandbits(96):x}{ending}"
        for _ in range(count)
    )


def write_input(sh, pick):
    """Returns the flags that read it."""
    files = pick.choice([1, 1, 3, 60])
    for number in range(files):
        text = random_lines(pick, pick.randint(0 if files > 3 else 2000, 9000) // files).encode()
        is_packed = pick.random() < 0.3
        write(sh, f"in/{number}{'.gz' if is_packed else ''}", gzip.compress(text) if is_packed else text)
    formats = ["TextInputFormat", "KeyValueTextInputFormat", f"{LIB}.CombineTextInputFormat", "SequenceFileInputFormat"]
    name = pick.choice(formats)
    if name.startswith("Sequence"):
        sh(f"{submit(f'-mapper cat -numReduceTasks 0 {SEQUENCE}')} && rm -r in && mv out in")
    return f"-inputformat {name}"


def random_job(sh, pick):
    """Its command line, and the counters that must not change."""
    generic = [f"-D fs.local.block.size={pick.choice([100_000, 10**8])}"]
    generic.append(pick.choice(["", "-D mapreduce.output.fileoutputformat.compress=true"]))
    flags = write_input(sh, pick)
    reduces = pick.choice([0, 1, 1, 2, 3])
    if pick.random() < 0.15:
        program = pick.choice(["wordcount", "wordcount-combiner"] if reduces else ["wordcount"])
        command = submit(f"{flags} -program $EXAMPLES/{program} -reduces {reduces}", " ".join([*generic, JAVA]))
        return command, RECORD_COUNTERS if program == "wordcount" else ("Map input records", "Reduce output records")
    order = pick.choice(["", "", "-k1,1 -k2,2nr", "-k1,1n -k1,1 -k2,2", "-k2,2n -k1,1", "-k1.2,1r"])
    if order:
        generic += [FIELDS, COMPARATOR, f"-D 'mapreduce.partition.keycomparator.options={order}'"]
        generic.append(pick.choice(["", BY_FIRST_FIELD]))
    groups_by_first = order in ("", "-k1,1 -k2,2nr")
    reducer = pick.choice(["./slow", "./slow-sum"] if groups_by_first else ["./slow"])
    combiner = pick.choice(["", "", "-combiner cat", "-combiner ./sum" if not order else ""])
    flags += f" -mapper ./slow {combiner} -reducer {reducer} -numReduceTasks {reduces}"
    if combiner.endswith("sum"):
        return submit(flags.replace(f"-reducer {reducer}", "-reducer ./slow-sum"), " ".join(generic)), (
            "Map output records",
            "Reduce output records",
        )
    return submit(flags, " ".join(generic)), RECORD_COUNTERS


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPREAD_SEEDS", "12"))))
def test_a_random_job_gives_the_parts_of_a_plain_and_fresh_run(sh, seed):
    pick = Random(seed)
    slow(sh, "slow")
    script(sh, "sum", SUM)
    script(sh, "slow-sum", '"$HERE/slow" | "$HERE/sum"')
    command, counters = random_job(sh, pick)

    def run(flags, environment=""):
        log = log_of(sh(f"rm -rf out; {environment} {command} --jobs {pick.randint(2, 8)} {flags}"))
        return files_in(sh.folder / "out"), counters_in(log, counters)

    plain = run("", "QUICK=1")
    assert plain[1] and any(plain[0].values())
    assert run("--spread") == plain
    assert run("--spread --job-dir old", "QUICK=1" if len(list(sh.folder.glob("in/*"))) > 9 else "") == plain
    assert run(f"--reuse old {pick.choice(['', '--spread'])}", "QUICK=1") == plain
