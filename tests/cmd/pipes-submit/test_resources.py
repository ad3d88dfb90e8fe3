"""--jobs, --memory and --tmp-dir bound what a job uses, and never change what it gives."""

import random
import re
import sys

import pytest

JAVA_IO = "-D mapreduce.pipes.isjavarecordreader=true -D mapreduce.pipes.isjavarecordwriter=true"
KEY_FIELDS = (
    "-D stream.num.map.output.key.fields=2 -D mapreduce.partition.keycomparator.options=-k2,2nr"
    " -D mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
)
# Each shows the order of a key's values, or where the combiner's stretches end.
JOBS = [
    ("", "-mapper cat -reducer cat"),
    (KEY_FIELDS, "-mapper cat -reducer cat"),
    ("-D mapreduce.task.io.sort.mb=1", "-mapper cat -combiner 'sed -n 1~3p' -reducer cat"),
    ("", "-mapper 'cut -f1' -reducer 'uniq -c'"),
    (JAVA_IO, "-program $EXAMPLES/wordcount-combiner"),
]
PEAK = f"""{sys.executable} -c 'import os, sys
print(os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss >> 10)'"""


@pytest.mark.parametrize("seed", range(2 * len(JOBS)))
def test_output_is_the_same_for_every_jobs_and_memory(sh, seed):
    numbers = random.Random(seed)
    keys = 10 ** numbers.randint(1, 5)
    lines = (f"k{numbers.randrange(keys)}\t{numbers.randint(-50, 50)}\t{line}\n" for line in range(150_000))
    (sh.folder / "in").write_text("".join(lines))
    settings, steps = JOBS[seed % len(JOBS)]
    settings += f" -D mapreduce.job.reduces={numbers.randint(1, 4)}"
    settings += f" -D fs.local.block.size={numbers.choice([200_000, 1_500_000])}"
    results = set()
    for index, memory in enumerate(["1M", f"{numbers.randint(12, 30)}M", "2G"]):
        resources = f"--memory {memory} --jobs {numbers.randint(1, 7)}"
        sh(f"pipes-submit {settings} -input in -output {index} {steps} {resources}")
        results.add(tuple(part.read_bytes() for part in sorted((sh.folder / str(index)).glob("part-*"))))
    assert len(results) == 1
    assert sum(map(len, results.pop())) > 100


@pytest.mark.parametrize("key", ["", "hot\t"])
def test_memory_bounds_a_job_five_times_its_size_even_with_one_hot_key(sh, key):
    numbers = random.Random(1)
    with (sh.folder / "in").open("w") as file:
        file.writelines(f"{key}{numbers.randbytes(80).hex()}\n" for _ in range(1_000_000))
    sh("mkdir spills")
    result = sh(f"{PEAK} pipes-submit -input in -output out -mapper cat -reducer 'wc -l' --memory 32M --tmp-dir spills")
    assert int(result.out) <= 40
    assert (sh.folder / "out/part-00000").read_text() == "1000000\t\n"
    assert re.search(rb"Spilled Records=[1-9]", result.err)
    assert list((sh.folder / "spills").iterdir()) == []


def peak_mib(sh, command, status=0):
    sh(f"/usr/bin/time -f %M -o peak {command} >/dev/null", status=status)
    return int((sh.folder / "peak").read_text().split()[-1]) / 1024


@pytest.mark.parametrize("key", ["k{}\t", "{}"], ids=["values", "keys"])
def test_large_records_take_memory_in_one_task_at_a_time(sh, key):
    numbers = random.Random(1)
    lines = [f"{key.format(n % 10)}{numbers.randbytes(2 << 20).hex()}" for n in range(16)]
    sh("mkdir in")
    for number, line in enumerate(lines):
        (sh.folder / f"in/{number}").write_text(line + "\n")
    job = "pipes-submit -input in -output out -mapper cat -reducer cat -numReduceTasks 4 --memory 32M --jobs 16"
    assert peak_mib(sh, job) <= 1.25 * 32 + 8 + 3 * 4
    written = "".join(part.read_text() for part in sh.folder.glob("out/part-*"))
    assert sorted(line.rstrip("\t") for line in written.splitlines()) == sorted(lines)


@pytest.mark.parametrize(("check", "status"), [("--expect saved", 1), ("--shake --shake-skip splits,reducers", 0)])
def test_memory_bounds_the_checks(sh, check, status):
    sh("head -c 15000000 /dev/urandom | base64 -w 99 >in; mkdir saved; sed 5d in >saved/part-00000")
    assert peak_mib(sh, f"pipes-submit -input in -output out -mapper cat --memory 16M {check}", status) <= 28


@pytest.mark.parametrize(
    ("limit", "memory", "message"),
    [
        ("true", "32M", "running at most 4 tasks at once, for want of memory"),
        ("ulimit -v 1000000", "2G", "at once, for want of address space"),
        ("ulimit -n 100", "2G", "running at most 5 tasks at once, for want of descriptors"),
    ],
)
def test_fewer_tasks_run_at_once_when_something_is_short(sh, limit, memory, message):
    sh("mkdir in; for i in $(seq 64); do echo $i >in/$i; done")
    mapper = "sh -c 'sleep 0.05; exec cat'"
    result = sh(f'{limit}; pipes-submit -input in -output out -mapper "{mapper}" --jobs 64 --memory {memory} --strict')
    assert message.encode() in result.err
    assert len((sh.folder / "out/part-00000").read_text().split()) == 64


def test_many_jobs_all_run_at_once_when_nothing_is_short(sh):
    sh("mkdir in started; for i in $(seq 32); do echo $i >in/$i; done")
    (sh.folder / "meet").write_text(
        f"#!/bin/sh\ncd {sh.folder}/started; touch $(cat); until [ $(ls | wc -l) = 32 ]; do sleep 0.1; done\n"
    )
    sh("pipes-submit -files meet -input in -output out -mapper meet --jobs 32 --memory 256M")


def test_tasks_that_sleep_before_done_give_up_their_slots(sh):
    """Each map idles, as under Apache's library, until all eight have started. With one slot, that needs idling."""
    (sh.folder / "relay").write_text(f"""#!{sys.executable}
import os, socket, subprocess, sys, threading, time
parent = socket.create_connection(("127.0.0.1", int(os.environ["mapreduce.pipes.command.port"])))
server = socket.create_server(("127.0.0.1", 0))
os.environ["mapreduce.pipes.command.port"] = str(server.getsockname()[1])
program = subprocess.Popen([os.environ["EXAMPLES"] + "/wordcount"])
child = server.accept()[0]
def down():
    while data := parent.recv(65536):
        child.sendall(data)
threading.Thread(target=down, daemon=True).start()
parent.sendall(child.recv(65536))
rest = child.makefile("rb").read()
with open("{sh.folder}/started", "a") as started:
    started.write("x")
while os.path.getsize(started.name) < 8:
    time.sleep(0.3)
parent.sendall(rest)
""")
    sh("mkdir in; for i in $(seq 8); do echo word >in/$i; done")
    sh(f"pipes-submit {JAVA_IO} -input in -output out -program relay --jobs 1")
    assert (sh.folder / "out/part-00000").read_text() == "word\t8\n"


def test_a_large_file_that_changes_after_it_was_fed_fails_the_job(sh):
    """The pipe holds the file's own pages, so the mapper could otherwise see the change."""
    sh("yes 0123456 | head -c 1100000 >in")
    mapper = f"""sh -c 'dd bs=1000 count=1090 iflag=fullblock; sleep 0.2; echo X 1<>{sh.folder}/in; cat'"""
    result = sh(f'pipes-submit -input in -output out -mapper "{mapper}"', status=1)
    assert f"cannot read {sh.folder}/in: it has changed".encode() in result.err
