"""The names of folders stay text: none is expanded, cut or matched as a pattern."""

import os
import re
import shlex

import pytest
from support.jobs import JAVA, log_of, write
from support.shell import Shell

NAMES = ["${user.name}", "-a,b#c%41 [x]{y,z}*?\\d:\n'\udcff${env.HOME}${byte 2c}", "{[:"]
SEEN = [
    "mapreduce_map_input_file",
    "mapreduce_job_working_dir",
    "mapreduce_output_fileoutputformat_outputdir",
    "mapreduce_task_output_dir",
    "mapreduce_job_cache_files",
    "mapreduce_job_cache_local_files",
    "job_local_dir",
]


@pytest.fixture(params=NAMES, ids=["variable", "everything", "unclosed"])
def odd(sh, request):
    """A shell whose working folder and TMPDIR have the name, which is also in $NAME."""
    name = request.param
    write(sh, f"{name}/in", "b\na\n")
    write(sh, f"{name}/m", "#!/bin/sh\ncat - box/more\n")
    write(sh, f"{name}/more", "c\n")
    (sh.folder / "tmp" / name).mkdir(parents=True)
    shell = Shell(sh.folder / name, {**sh.env, "NAME": name, "TMPDIR": f"{sh.folder}/tmp/{name}"})
    shell('tar cf box.tar more; cp "$EXAMPLES/wordcount" .')
    return shell


def test_a_job_its_script_and_the_stage_tools_run_there(odd):
    job = "pipes-submit -files m -archives box.tar#box -mapper m"
    commands = [
        f"{job} -input in -output out && cat out/part-*",
        f'{job} -input - -output "$NAME" --job-dir "$NAME.job" <in && cat "./$NAME"/part-*',
        f"{job} -input in -output - --dry-run | sh",
        f"{job} -input - -output - --dry-run >job.sh && sh job.sh <in",
        'mkdir "./$NAME.tmp" && TMPDIR=$NAME.tmp sh job.sh <in',
        'pipes-submit -files "$PWD/m" -archives "$PWD/box.tar#box" -mapper m -input in -output -',
        'pipes-split in | pipes-child --files "$PWD/m" --archives box.tar#box --mapper m | pipes-sort | pipes-reduce',
    ]
    for command in commands:
        assert odd(command).out == b"a\t\nb\t\nc\t\n", command


def test_a_pipes_program_runs_there(odd):
    job = f'pipes-submit {JAVA} -program "$PWD/wordcount" -input in -output -'
    for command in (job, f"{job} --dry-run | sh"):
        assert odd(command).out == b"a\t1\nb\t1\n"


def test_tasks_see_the_paths_as_they_are_and_typed_values_expanded(odd):
    write(odd, "show", '#!/bin/bash\nfor key; do printf "%s\\0" "${!key}"; done >"$SEEN"')
    odd.env["SEEN"] = f"{odd.folder}/seen"
    typed = "-D one=1 -D 'typed=${one}${mapreduce.job.working.dir}'"
    mapper = shlex.quote(" ".join(["show", "typed", "mapreduce_input_fileinputformat_inputdir", *SEEN]))
    odd(f"pipes-submit {typed} -files show -input in -output out -mapper {mapper}")
    expanded, inputs, *paths, _ = os.fsdecode((odd.folder / "seen").read_bytes()).split("\0")
    assert expanded == f"1file:{odd.folder}"
    assert inputs.replace("\\,", ",") == f"file:{odd.folder}/in"
    assert [key for key, path in zip(SEEN, paths, strict=True) if f"/{odd.env['NAME']}" not in path] == []


def test_a_pipes_program_is_sent_the_paths_as_they_are(odd):
    odd("pipes-child --input in --program wordcount --dump dump --text")
    sent = (odd.folder / "dump").read_bytes()
    assert sent.count(os.fsencode(f"file:{odd.folder}/in")) >= 3  # The split, and the setting under both names.


@pytest.mark.parametrize("folder", ["", '--job-dir "$NAME"'])
def test_a_failed_job_is_repeated_and_resumed_from_elsewhere(odd, folder):
    write(odd, "r", '#!/bin/sh\ntest -n "$MENDED" && cat')
    job = f"pipes-submit -files m,r -archives box.tar#box -input in -output out -mapper m -reducer r {folder}"
    repeat = re.findall("repeat it alone: (.*)", log_of(odd(job, status=1)))[-1]
    assert odd(f"cd / && MENDED=1 {repeat}").out == b"a\t\nb\t\nc\t\n"
    if folder:
        resume = 'here=$PWD; cd / && MENDED=1 pipes-submit --resume "$here/$NAME" && cat "$here"/out/part-*'
        assert odd(resume).out == b"a\t\nb\t\nc\t\n"


@pytest.mark.parametrize("odd", ["${user.name},#[*"], indirect=True)  # It goes into PATH, so it may have no colon.
def test_the_stand_ins_root_may_be_there(odd):
    job = "hadoop fs -put in in && mapred streaming -input in -output out -mapper cat && hadoop fs -cat 'out/part-*'"
    assert odd(f'eval "$(pipes-submit --stand-in root)" && {job}').out == b"a\t\nb\t\n"
