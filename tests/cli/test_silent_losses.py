"""Ways in which a job could give a wrong result, or harm a file, and say nothing."""

import pytest

LIB = "org.apache.hadoop.mapred.lib"
FIELDS = "-D stream.num.map.output.key.fields=2"
BY_FIRST_FIELD = f"-D mapred.partitioner.class={LIB}.KeyFieldBasedPartitioner -D num.key.fields.for.partition=1"
BY_NUMBER = (
    f"-D mapred.output.key.comparator.class={LIB}.KeyFieldBasedComparator"
    " -D mapred.text.key.comparator.options='-k1,1 -k2,2n'"
)


@pytest.fixture(autouse=True)
def two_files(sh):
    sh("mkdir in; seq 3 >in/a; seq 4 5 >in/b; printf 'a\\t%s\\n' 2 10 3 4 5 >pairs; printf 'b\\t1\\n' >>pairs")


def test_a_redirection_in_a_task_leaves_the_submitters_file_alone(sh):
    sh("""echo precious >notes; pipes-submit -input in -output out -mapper 'sh -c "echo x > notes; cat 2>>notes"'""")
    assert (sh.folder / "notes").read_text() == "precious\n"


def test_side_files_of_one_name_are_a_hazard(sh):
    mapper = """'sh -c "cat >${mapreduce_task_output_dir#file:}/rejects"'"""
    result = sh(f"pipes-submit --strict -input in -output out -reducer NONE -mapper {mapper}", status=1)
    assert b"several tasks wrote rejects" in result.err
    assert not (sh.folder / "out").exists()


def test_an_earlier_jobs_part_among_an_own_writers_is_a_hazard(sh):
    job = "pipes-submit -input in -output out -program $EXAMPLES/wordcount-own-io"
    assert b"earlier job's" not in sh(f"{job} -reduces 2; {job} -reduces 2").err
    assert b"00001 is an earlier job's" in sh(job).err


def test_strict_does_not_judge_half_a_job(sh):
    sh("pipes-submit -input in -output out -mapper false --job-dir job", status=1)
    assert b"--strict cannot go with --resume" in sh("pipes-submit --resume job --strict", status=1).err


def test_the_partitioner_and_the_comparator_travel_down_a_pipeline(sh):
    settings = f"{FIELDS} {BY_FIRST_FIELD} {BY_NUMBER} -D mapreduce.job.reduces=2"
    sh(f"pipes-child {settings} --input pairs --mapper cat | pipes-sort | pipes-reduce --output piped")
    sh(f"pipes-submit {settings} -input pairs -output whole -mapper cat && diff -r piped whole")
    assert (sh.folder / "piped/part-00001").read_text().split()[1::2] == ["2", "3", "4", "5", "10"]


def test_runs_of_different_partitioners_are_not_merged(sh):
    sh(f"pipes-sort {FIELDS} --reduces 2 pairs -o one; pipes-sort {FIELDS} {BY_FIRST_FIELD} --reduces 2 pairs -o two")
    for command in ("pipes-reduce one two", "pipes-reduce two one", f"pipes-reduce {BY_FIRST_FIELD} one"):
        assert b"placed by another partitioner" in sh(command, status=1).err


def test_resume_refuses_a_setting_that_the_environment_has_changed(sh):
    sh("V=1 pipes-submit -D 'x=${env.V}' -input in -output out -mapper cat -reducer false --job-dir job", status=1)
    assert b"the setting x has changed" in sh("V=2 pipes-submit --resume job", status=1).err
    assert b"cannot resume" not in sh("V=1 pipes-submit --resume job", status=1).err


def test_resume_refuses_other_split_points(sh):
    points = (
        "echo {} >p; pipes-submit -input p -output o -mapper cat -reducer NONE -outputformat"
        " org.apache.hadoop.mapred.SequenceFileOutputFormat --overwrite; cp o/part-00000 _partition.lst"
    )
    sh(points.format(2))
    job = f"-input in -output out -mapper cat -reducer false -numReduceTasks 2 -partitioner {LIB}.TotalOrderPartitioner"
    sh(f"pipes-submit {job} --job-dir job", status=1)
    sh(points.format(5))
    assert b"the file of split points has changed" in sh("pipes-submit --resume job", status=1).err


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("-input in -mapper $PWD/src/m.sh", b"/src/m.sh, and call it m.sh"),
        ("-files src/m.sh -input in -mapper src/m.sh", b"loses its folder, so call it m.sh"),
        ("-input in -mapper cat -reducer none", b"did you mean NONE?"),
        ("-input in -mapper cat -reducer IdentityReducer", f"did you mean {LIB}.IdentityReducer?".encode()),
        ("-input in -mapper cat --summary pairs/summary", b"cannot write the report"),
    ],
)
def test_advice_names_what_to_type(sh, flags, advice):
    sh("mkdir src; printf '#!/bin/sh\\ncat\\n' >src/m.sh; chmod +x src/m.sh")
    assert advice in sh(f"pipes-submit {flags} -output out --strict", status=1).err
    assert not (sh.folder / "out").exists()


def test_the_script_gives_tasks_the_keys_that_the_job_would(sh):
    keys = "$mapreduce_input_fileinputformat_inputdir $mapreduce_output_fileoutputformat_outputdir $mapreduce_job_maps"
    command = f"""'sh -c "cat; echo {keys}"'"""
    job = f"pipes-submit -input in -output out -mapper {command} -reducer {command}"
    sh(f"{job} && mv out whole && {job} --dry-run | sh && diff -r out whole")


def test_only_a_combiner_that_fails_leaves_a_dump(sh):
    sh("pipes-submit -input pairs -output out -mapper cat -combiner cat --dump --job-dir good")
    assert not list(sh.folder.glob("good/attempts/*/dump.combiner"))
    sh("pipes-submit -input pairs -output no -mapper cat -combiner false --dump-failed --job-dir bad", status=1)
    assert b"code 1" in sh("pipes-inspect decode bad/attempts/*_0/dump.combiner").out


def test_a_task_can_put_a_side_file_through_the_stand_in(sh):
    mapper = """'sh -c "hadoop fs -put - $mapreduce_task_output_dir/side"'"""
    sh(f"""eval "$(pipes-submit --stand-in hdfs)"; hadoop fs -put in/a /a
        mapred streaming -input /a -output /out -reducer NONE -mapper {mapper}""")
    assert (sh.folder / "hdfs/out/side").read_text() == "1\n2\n3\n"
