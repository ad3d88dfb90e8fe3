"""--expect and --expect-counter."""

import pytest
from support.jobs import NUMBERS, SEQUENCE

pytestmark = pytest.mark.usefixtures("file_of_pairs")
JOB = "pipes-submit -input in -output out --overwrite "
COUNTS = """-mapper 'sh -c "echo reporter:counter:My group,a:b=c,3 >&2; cat"' """


def test_an_output_is_saved_compared_and_updated(sh, tmp_path):
    job = JOB + "-mapper cat --expect saved "
    assert b"--expect-update would make it" in sh(job, status=1).err
    assert not (tmp_path / "out").exists()
    sh(job + "--expect-update -numReduceTasks 2")
    sh(job + "-numReduceTasks 2")
    (tmp_path / "in").write_text("b\t2\na\t1\nc\t4\x1b\n")
    assert b"1 line missing (-), 1 unexpected (+)\n  -c\t3\n  +c\t4\\" in sh(job + "-numReduceTasks 2", status=1).err
    sh(job + "--expect-update")
    sh("diff -r out saved; " + job)
    assert sorted(path.name for path in (tmp_path / "saved").iterdir()) == ["_SUCCESS", "part-00000"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [("-reducer NONE", b"from line 1: the order has changed"), ("-numReduceTasks 2", b"part-00001 is not expected")],
)
def test_order_and_files_matter_unless_told(sh, flags, complaint):
    sh(JOB + "-mapper cat && mv out saved")
    job = f"{JOB} -mapper cat {flags} --expect saved"
    log = sh(job, status=1).err
    assert complaint in log
    assert b"--expect-unordered would pass" in log
    sh(job + " --expect-unordered")
    sh(f"printf 'a\\t1\\n' >>in; {job} --expect-unordered", status=1)


@pytest.mark.parametrize("flags", ["", SEQUENCE])
def test_packed_outputs_are_compared_by_their_records(sh, flags):
    job = f"{JOB} -mapper cat -jobconf mapred.output.compress=true {flags} --expect saved"
    sh(job + " --expect-update")
    sh(job)
    assert b"\n  +d\t4\n" in sh(f"printf 'd\\t4\\n' >>in; {job}", status=1).err


def test_a_diff_is_short_and_works_on_standard_output(sh):
    job = "pipes-submit --quiet -input - -output - -mapper cat --expect saved"
    sh(job + " --expect-update", b"x\n")
    log = sh(job, NUMBERS, status=1).err
    assert log.endswith(b"and 91 more\n")
    assert log.count(b"\n") == 13


def test_an_update_replaces_nothing_but_a_saved_output(sh, tmp_path):
    update = "-mapper cat --expect-update --expect"
    sh(f"mkdir src; echo mine >src/notes; {JOB} {update} src", status=1)
    assert (tmp_path / "src/notes").exists()
    sh(f"{JOB} {update} out", status=1)
    sh(f"{JOB} {update} saved; pipes-submit -input saved -output again -reducer wc {update} saved", status=1)
    sh(f"echo more >>in; {JOB} {update} saved --expect-counter a:b=1", status=1)
    assert (tmp_path / "saved/part-00000").read_text() == "a\t1\nb\t2\nc\t3\n"


@pytest.mark.parametrize(
    ("test", "status"),
    [("=3", 0), ("=4", 1), ("<4", 0), ("<3", 1), (">2", 0), (">3", 1), ("<=3", 0), (" >= 4", 1), ("!=4", 1)],
)
def test_a_counter_is_compared(sh, test, status):
    sh(f"{JOB} {COUNTS} --expect-counter 'My group:a:b=c{test}'", status=status)


def test_an_unused_counter_is_zero_and_a_near_name_is_offered(sh):
    sh(JOB + "--expect-counter Bad:Lines=0 --expect-counter 'Job Counters:Launched map tasks=1' -mapper cat")
    log = sh(JOB + "-mapper cat --expect-counter 'Map-Reduce Framework:Map input record=3'", status=1).err
    assert b"Did you mean Map-Reduce Framework:Map input records?" in log


@pytest.mark.parametrize(
    ("setup", "flags"),
    [
        ("echo mine >saved/part-1-intro.md", ""),
        ("mkdir saved/part-00000; echo mine >saved/part-00000/notes", ""),
        ("touch saved/_SUCCESS; echo mine >saved/table", "-file saved/table"),
    ],
)
def test_an_update_refuses_before_the_work_what_overwrite_would(sh, setup, flags):
    result = sh(f"mkdir saved; {setup}; {JOB} -mapper cat {flags} --expect saved --expect-update", status=1)
    assert b"--expect-update" in result.err
    sh("grep -rq mine saved && test ! -e out")


def test_an_update_keeps_a_file_that_appears_while_the_job_runs(sh):
    job = f"{JOB} --expect saved --expect-update -mapper"
    assert b"notes appeared" in sh(f"{job} cat; {job} 'tee {sh.folder}/saved/notes' -reducer wc", status=1).err
    sh("test -s saved/notes && sort in | cmp - saved/part-00000")


def test_an_update_follows_a_link_and_keeps_hidden_files(sh):
    job = f"{JOB} --expect saved --expect-update -mapper"
    sh(f"{job} cat; mv saved real; ln -s real saved; echo mine >real/.gitattributes; {job} wc")
    sh("test -L saved && cmp out/part-00000 real/part-00000 && grep -q mine real/.gitattributes")


def test_an_update_leaves_strict_its_hazards(sh):
    sh(f"echo cat >m; {JOB} -mapper 'sh m' --strict --expect saved --expect-update", status=1)
    assert not (sh.folder / "saved").exists()
