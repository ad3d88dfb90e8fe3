"""--spread gives the parts of a plain run from more processes, or says why it leaves a program whole."""

import gzip
import re
from random import Random

import pytest
from support.jobs import (
    BY_FIRST_FIELD,
    FIELDS,
    JAVA,
    LIB,
    ONCE,
    SEQUENCE,
    assert_nothing_is_left,
    files_in,
    log_of,
    script,
    submit,
    write,
)
from support.spread import RECORD_COUNTERS, SUM, added, counters_in, slow

COMPARATOR = f"-D mapreduce.job.output.key.comparator.class={LIB}.KeyFieldBasedComparator"
COMPRESS = "-D mapreduce.output.fileoutputformat.compress=true"
LINES = 6000


def lines(count=LINES, seed=1):
    pick = Random(seed)
    return "".join(f"key{pick.randrange(300):03}\t{pick.randrange(1, 999)}\t{n:030}\n" for n in range(count))


@pytest.fixture(autouse=True)
def programs_and_input(sh):
    write(sh, "in/a", lines())
    slow(sh, "slow")
    script(sh, "sum", SUM)


def both(sh, flags, generic="", counters=RECORD_COUNTERS):
    """Runs a job plain and spread, checks that they agree, and returns the log of the second."""
    command = submit(f"--jobs 4 {flags}", generic)
    plain = log_of(sh(f"QUICK=1 {command} && mv out plain"))
    spread = log_of(sh(f"{command} --spread"))
    assert files_in(sh.folder / "out") == files_in(sh.folder / "plain")
    assert counters_in(spread, counters) == counters_in(plain, counters) != {}
    assert_nothing_is_left(sh)
    return spread


def warnings_in(log):
    return re.findall(r"--spread leaves each .*", log)


@pytest.mark.parametrize("name", ["a", "a.gz"])
def test_one_file_is_dealt_to_several_mappers(sh, name):
    sh("rm in/a")
    write(sh, f"in/{name}", gzip.compress(lines(3 * LINES).encode()) if name.endswith(".gz") else lines())
    log = both(sh, "-mapper ./slow -reducer cat")
    assert added(log, "mapper") > 0 and "Launched map tasks=1" in log and not warnings_in(log)


@pytest.mark.parametrize(
    ("flags", "generic"),
    [("", ""), ("-numReduceTasks 2", ""), ("", COMPRESS), (SEQUENCE, "")],
    ids=["one", "two", "compressed", "sequence file"],
)
def test_a_partition_is_cut_for_several_reducers(sh, flags, generic):
    if flags == SEQUENCE:  # Its sync marks are random.
        sh(f"{submit(f'-mapper cat -reducer ./slow {flags} --jobs 4')} --spread 2>log")
        ours = sh("pipes-submit -input out -inputformat SequenceFileAsTextInputFormat -output - -mapper cat").out
        assert ours == sh("sort -s -k1,1 in/a").out
        log = (sh.folder / "log").read_text()
    else:
        log = both(sh, f"-mapper cat -reducer ./slow {flags}", generic)
    assert added(log, "reducer") > 0 and not warnings_in(log)


def test_a_large_input_is_cut_before_all_of_it_is_read(sh):
    sh("seq -w 3000000 | sed 's/.$/\\t&/' >in/a")
    script(sh, "map", 'test -z "$QUICK" || exec cat; exec perl -pe "for (1..12) {}"')
    log = both(sh, "-mapper ./map -reducer ./map --jobs 2", "-D fs.local.block.size=100000000")
    assert added(log, "mapper") > 0 < added(log, "reducer")


def test_a_job_with_no_reducers_keeps_its_order(sh):
    assert added(both(sh, "-mapper ./slow -numReduceTasks 0"), "mapper") > 0
    assert (sh.folder / "out/part-00000").read_text() == lines()


@pytest.mark.parametrize(
    "generic",
    [
        f"{FIELDS} {BY_FIRST_FIELD}",
        FIELDS,
        f"{FIELDS} {COMPARATOR} -D 'mapreduce.partition.keycomparator.options=-k1,1r -k2,2nr'",
    ],
    ids=["partitioner", "neither", "comparator"],
)
def test_a_reducer_that_groups_by_the_first_field_gets_whole_groups(sh, generic):
    script(sh, "slow-sum", '"$HERE/slow" | "$HERE/sum"')
    log = both(sh, "-mapper cat -reducer ./slow-sum", generic)
    assert added(log, "reducer") > 0 and (sh.folder / "out/part-00000").read_text().count("\n") == 300


def test_the_keys_after_a_huge_one_go_to_other_reducers(sh):
    write(sh, "in/a", f"a\t1\t{0:030}\n" * LINES + lines())
    assert added(both(sh, "-mapper cat -reducer ./slow"), "reducer") > 0


def test_small_files_share_a_mapper(sh):
    sh("split -n l/300 in/a in/small- && rm in/a")
    script(sh, "map", 'echo >>"$HERE/starts"; test -n "$QUICK" || sleep 0.05; cat')
    log = both(sh, "-mapper ./map -reducer cat")
    assert "Launched map tasks=300" in log and re.search(r"--spread ran \d+ small maps in", log)
    assert (sh.folder / "starts").read_text().count("\n") < 300 + 200


def test_small_files_keep_their_own_parts_if_there_are_no_reducers(sh):
    sh("split -n l/40 in/a in/small- && rm in/a")
    both(sh, "-mapper cat -numReduceTasks 0")
    assert len(files_in(sh.folder / "out")) == 41


def test_a_tiny_job_starts_each_program_once(sh):
    write(sh, "in/a", lines(20))
    script(sh, "counted", 'echo >>"$HERE/starts"; cat')
    sh(submit("-mapper ./counted -reducer ./counted --jobs 4 --spread"))
    assert (sh.folder / "starts").read_text() == "\n\n"


UNFIT_MAPPERS = {
    "header": "tail -n +2",
    "header before a filter": "tail -n +2 | grep '^key00'",
    "line numbers": "awk '{ print $1 \"\\t\" NR }'",
    "file name": 'sed "s|$|${mapreduce_map_input_file##*/}|"',
    "old name of the file": 'sed "s|$|${map_input_file##*/}|"',
    "hidden file name": "name=$(env | sed -n 's|^mapreduce_map_in.*_file=.*/||p'); sed \"s|$|$name|\"",
    "repeats dropped": "awk '!seen[$1]++'",
    "repeats dropped by a filter": "grep '^key00' | awk '!seen[$1]++'",
    "line numbers in a filter": "grep -n '^key0'",
    "the first lines": "sed -n 1,10p | cut -c 1-4",
    "backwards": "tac",
    "the last lines": "tail",
    "the last lines, all alike": "tail | cut -c 1-3",
    "the last lines of a filter": "grep '^key0' | tail -n 4",
    "every third line": "sed -n 1~3p",
    "lines in pairs": "paste - -",
    "a footer": "cat; echo end",
    "the line before": "awk '{ print $1 \"\\t\" last; last = $1 }'",
    "a count at the end": "awk '{ print } END { print \"lines\\t\" NR }'",
    "side file": 'cat; to=${mapreduce_task_output_dir#file:}; mkdir -p "$to"; touch "$to/side"',
}


@pytest.mark.parametrize("body", UNFIT_MAPPERS.values(), ids=list(UNFIT_MAPPERS))
def test_a_mapper_that_does_not_treat_each_record_alone_is_left_whole(sh, body):
    script(sh, "map", f'"$HERE/slow" | {{ {body}; }}')
    log = both(sh, "-mapper ./map -reducer cat")
    assert len(warnings_in(log)) == 1 and "each mapper whole" in log and added(log, "mapper") == 0


UNFIT_REDUCERS = {
    "total": "awk '{ print; n += $2 } END { print \"total\\t\" n }'",
    "only a total": "wc -l",
    "top ten": '"$HERE/sum" | sort -k2,2nr -k1,1 | sed -n 1,10p',
    "the last key forgotten": "\"$HERE/sum\" | sed '$d'",
    "the last key forgotten by a filter": "\"$HERE/sum\" | sed '$d' | grep '^key..3'",
    "sorted by count": '"$HERE/sum" | sort -k2,2nr',
    "a footer": "cat; echo end",
    "header": "echo 'key value'; cat",
    "rank": '"$HERE/sum" | awk \'{ print $1 "\\t" NR }\'',
    "sorted again": '"$HERE/sum" | sort -r',
}


@pytest.mark.parametrize("body", UNFIT_REDUCERS.values(), ids=list(UNFIT_REDUCERS))
def test_a_reducer_that_does_not_treat_each_key_alone_is_left_whole(sh, body):
    script(sh, "reduce", f'"$HERE/slow" | {{ {body}; }}')
    log = both(sh, "-mapper ./slow -reducer ./reduce")
    assert len(warnings_in(log)) == 1 and "each reducer whole" in log
    assert added(log, "reducer") == 0 < added(log, "mapper")


@pytest.mark.parametrize(
    ("mapper", "reducer"),
    [
        ("grep '^key.[0-2]'", "\"$HERE/sum\" | grep '^key..[0-2]'"),
        ("sed -n 's/^key.[0-2].*\\t/\\U&/p'", "sed 's/.*/&\\n&/'"),
        ("sed 's/^key\\(..\\).*/key\\1\\t1/'", "sed -n 's/^key.[0-4].*/none/p'"),
    ],
    ids=["filters", "changed keys and more lines", "few different lines"],
)
def test_programs_that_write_more_or_less_than_they_read_pass(sh, mapper, reducer):
    script(sh, "map", f'"$HERE/slow" | {mapper}; true')
    script(sh, "reduce", f"{reducer}; true")
    log = both(sh, "-mapper ./map -reducer ./reduce")
    assert added(log, "mapper") > 0 and not warnings_in(log)


@pytest.mark.parametrize("order", ["cat", "sort"])
def test_a_mapper_that_sorts_its_own_part_is_left_whole(sh, order):
    sh(f"{order} in/a >b && mv b in/a")
    script(sh, "map", '"$HERE/slow" | sort')
    assert "each mapper whole" in both(sh, "-mapper ./map -numReduceTasks 0")


@pytest.mark.parametrize(
    "body",
    ["sort -s -k2,2nr", "awk '$2 > most { most = $2; all = \"\" } $2 == most { all = all $1 } END { print all }'"],
)
def test_a_reducer_that_ranks_keys_of_one_length_with_many_values_is_left_whole(sh, body):
    pick = Random(1)
    write(sh, "in/a", "".join(f"{pick.randrange(10, 60)}\t1\n" for _ in range(100_000)))
    script(sh, "reduce", f'"$HERE/slow" | "$HERE/sum" | {body}')
    assert "each reducer whole" in both(sh, "-mapper cat -reducer ./reduce")


def test_a_reducer_that_writes_nothing_for_the_sample_does_not_vouch_for_the_mapper(sh):
    sh("cut -f 1 in/a | split -l 20 -a 3 - in/small- && rm in/a")
    script(sh, "map", 'test -n "$QUICK" || sleep 0.02; sort -u')
    script(sh, "reduce", "uniq -c | awk '$1 >= 10'")
    assert "each mapper whole" in both(sh, "-mapper ./map -reducer ./reduce")


@pytest.mark.parametrize("word", ["small-aa", "small-az", "small-bn"])
def test_a_mapper_that_seeks_a_word_in_its_files_name_is_left_whole(sh, word):
    sh("split -n l/40 in/a in/small- && rm in/a")
    script(sh, "map", f"if env | grep -q '^mapreduce_map_in.*_file=.*{word}'; then rev; else cat; fi")
    assert "each mapper whole" in both(sh, "-mapper ./map -reducer cat")


def test_a_script_behind_a_shell_that_names_the_input_file_is_found(sh):
    script(sh, "map", ': $map_input_file; "$HERE/slow"')
    assert "map names map_input_file" in both(sh, "-mapper \"sh -c 'cd $PWD && ./map'\" -reducer cat")


def test_a_mapper_that_holds_a_lock_does_not_wait_for_its_own_test(sh):
    both(sh, '-mapper "flock $PWD/lock cat" -numReduceTasks 0')


@pytest.mark.parametrize("limit", [1, 2])
def test_no_more_mappers_run_than_the_job_allows(sh, limit):
    sh("split -n l/12 in/a in/small- && rm in/a && mkdir running")
    script(sh, "map", 'cd "$HERE"; touch running/$$; sleep 0.02; ls running | wc -l >>counts; rm running/$$; cat')
    assert "limit on running tasks" in both(sh, "-mapper ./map", f"-D mapreduce.job.running.map.limit={limit}")
    assert max(map(int, (sh.folder / "counts").read_text().split())) <= limit


def test_a_map_that_was_summed_in_pieces_is_not_reused(sh):
    script(sh, "map", '"$HERE/slow" | awk \'{ n[$1] += $2 } END { for (k in n) print k "\\t" n[k] }\'')
    assert added(log_of(sh(submit("-mapper ./map -reducer ./sum --jobs 4 --spread --job-dir old"))), "mapper") > 0
    log = log_of(sh(f"rm -r out; QUICK=1 {submit('-mapper ./map -reducer cat --reuse old')}"))
    assert "sums in a table" in log and (sh.folder / "out/part-00000").read_text().count("\n") == 300


def test_a_shipped_module_that_names_the_input_file_is_found(sh):
    write(sh, "helper.py", "import os\nNAME = os.environ['map_input_file']\n")
    log = both(sh, "-mapper ./slow -reducer cat", "-files helper.py")
    assert "helper.py names map_input_file" in log and added(log, "mapper") == 0


def test_a_mapper_that_sums_in_a_table_is_spread_if_the_reducer_agrees(sh):
    script(sh, "map", '"$HERE/slow" | awk \'{ n[$1] += $2 } END { for (k in n) print k "\\t" n[k] }\'')
    log = both(sh, "-mapper ./map -reducer ./sum", counters=("Map input records", "Reduce output records"))
    assert added(log, "mapper") > 0 and not warnings_in(log)
    sh("rm -r out plain")
    assert "each mapper whole" in both(sh, "-mapper ./map -reducer cat")


def test_a_combiner_sees_the_records_of_the_plain_run(sh):
    log = both(sh, "-mapper ./slow -combiner ./sum -reducer ./sum")
    assert added(log, "mapper") > 0 and not warnings_in(log)


@pytest.mark.parametrize("program", ["wordcount", "wordcount-combiner"])
def test_a_pipes_program_is_spread(sh, program):
    write(sh, "launch", '#!/bin/bash\ntest -n "$QUICK" || sleep 0.05; exec "$@"\n', 0o755)
    sh("rm in/a; for n in $(seq 100); do seq $n 300 >in/$n; done")
    log = both(
        sh,
        f"-program $EXAMPLES/{program} -reduces 2",
        f"{JAVA} -D mapreduce.pipes.executable.interpretor=$PWD/launch",
        counters=("Map input records", "Reduce output records", "Words"),
    )
    assert "small maps in" in log and not warnings_in(log)


SLOW_PIPES_PROGRAM = """
#include <stdlib.h>
#include <unistd.h>
#include "hadoop/Pipes.hh"
#include "hadoop/TemplateFactory.hh"
using namespace HadoopPipes;
void dawdle() { static int calls = 0; if (++calls % 40 == 0 && !getenv("QUICK")) usleep(5000); }
struct M : Mapper {
  M(TaskContext&) {}
  void map(MapContext& c) { dawdle(); c.emit(c.getInputValue().substr(0, 6), c.getInputValue()); }
};
struct R : Reducer {
  R(TaskContext&) {}
  void reduce(ReduceContext& c) { while (c.nextValue()) { dawdle(); c.emit(c.getInputKey(), c.getInputValue()); } }
};
int main() { return !runTask(TemplateFactory<M, R>()); }
"""


def test_one_task_of_a_pipes_program_is_dealt_to_several_processes(sh, build):
    write(sh, "slow.cc", SLOW_PIPES_PROGRAM)
    libraries = f"-L{build}/lib -lhadooppipes -lhadooputils -lcrypto -lpthread"
    sh(f"c++ -I$SOURCE/lib/client slow.cc {libraries} -o program")
    log = both(sh, "-program ./program", JAVA)
    assert added(log, "mapper") > 0 < added(log, "reducer") and not warnings_in(log)


def test_a_pipes_program_that_reads_and_writes_for_itself_is_left_whole(sh):
    log = both(sh, "-program $EXAMPLES/wordcount-own-io", counters=("Reduce input records",))
    assert "the mapper reads its input itself" in log and "the reducer writes its output itself" in log


def test_a_failed_piece_fails_its_attempt_and_the_next_runs_whole(sh):
    last = lines().splitlines()[-1].split()[-1]
    script(
        sh,
        "map",
        f"""case $QUICK$mapreduce_task_attempt_id in attempt*_0) bad={last} ;; *) bad=none ;; esac
        "$HERE/slow" | awk -v bad=$bad '$3 "" == bad {{ print "choked" >"/dev/stderr"; exit 3 }} {{ print }}'""",
    )
    log = both(sh, "-mapper ./map -reducer cat")
    assert "choked" in log and "only a piece of the task's input" in log and "Failed map tasks=1" in log


def test_a_failure_in_a_shared_mapper_is_told_of_the_file_that_has_it(sh):
    sh("split -n l/200 -d -a 3 in/a in/small- && rm in/a")
    script(sh, "map", "sleep 0.05; awk '$0 == \"x\" { exit 3 } { print }'")
    write(sh, "in/tiny", "x\n")  # Maps are numbered from the largest, and the sample has some of the last.
    write(sh, "in/zz", "\n")
    log = log_of(sh(submit("-mapper ./map -reducer cat --jobs 4 --spread", ONCE), status=1))
    assert "in/tiny" in "".join(log.splitlines()[-15:]) and not (sh.folder / "out").exists()
    assert "failed in the mapper that they shared" in log


def test_the_dumps_of_a_tasks_pieces_hold_all_its_records(sh):
    log = log_of(sh(submit("-mapper ./slow -reducer cat --jobs 4 --spread --dump --job-dir job")))
    dumps = sorted(sh.folder.glob("job/**/*_m_*/dump*"))
    assert len(dumps) == added(log, "mapper") + 1 > 1
    sh(f"pipes-inspect check {' '.join(map(str, dumps))}")
    assert sum(sh(f"pipes-inspect decode {dump}").out.count(b"key") for dump in dumps) == 2 * LINES


def test_a_resumed_job_is_spread_as_it_was_begun(sh):
    script(sh, "reduce", 'test -e "$HERE/mended" && "$HERE/slow"')
    sh(submit("-mapper ./slow -reducer ./reduce --jobs 4 --spread --job-dir job", ONCE), status=1)
    log = log_of(sh("touch mended; pipes-submit --resume job"))
    assert added(log, "mapper") == 0 < added(log, "reducer")
    assert (sh.folder / "out/part-00000").read_bytes() == sh("sort -s -k1,1 in/a").out


def test_the_stage_tools_spread(sh):
    result = sh(
        "set -o pipefail; pipes-split in | pipes-child --mapper ./slow --jobs 4 --spread | pipes-sort"
        " | pipes-reduce --reducer ./slow --jobs 4 --spread"
    )
    assert result.out == sh("sort -s -k1,1 in/a").out
    assert added(log_of(result), "mapper") > 0 and added(log_of(result), "reducer") > 0


def test_shake_finds_what_the_sample_cannot_show(sh):
    script(sh, "reduce", "awk 'NR <= 5000'")
    job = submit("-mapper cat -reducer ./reduce --jobs 4 --spread --shake-skip splits,reducers,value-order,rerun")
    assert "depends on: spread" in log_of(sh(job, status=1))
    sh(f"rm -rf out; {job.replace('./reduce', './sum')}")


def test_a_stop_ends_every_piece(sh, start):
    script(sh, "hang", f"awk '{{ print }} /{LINES - 1:030}/ {{ system(\"touch {sh.folder}/started; sleep 60\") }}'")
    script(sh, "map", '"$HERE/slow" | "$HERE/hang"')
    tool = start(submit("-mapper ./map --jobs 4 --spread"))
    tool.terminate()
    assert tool.wait(30) == -15
    assert_nothing_is_left(sh)


def test_a_long_job_on_one_core_of_many_suggests_it(sh):
    write(sh, "in/a", lines(20))
    script(sh, "map", "sleep 5.1; cat")
    jobs = {"idle": "--jobs 4", "busy": "--jobs 1", "spread": "--jobs 4 --spread"}
    sh("".join(f"pipes-submit -input in -output {n} -mapper ./map {f} 2>{n}.log & " for n, f in jobs.items()) + "wait")
    hinted = [name for name in jobs if "--spread would use them all" in (sh.folder / f"{name}.log").read_text()]
    assert hinted == ["idle"] and "--spread" in (sh.folder / "idle.log").read_text().splitlines()[-2]
