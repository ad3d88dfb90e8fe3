"""What --runner hadoop says to Hadoop's commands. tests/interop gives it real ones."""

import re
import signal

import pytest

RECORDER = """#!/bin/bash
printf '%s|' "${0##*/}" "$@" >> calls; echo >> calls
case "$1 $*" in
  fs*-put*) cat > uploaded; [[ -z $PUT_SAYS ]] || { echo "$PUT_SAYS" >&2; exit 1; } ;;
  pipes* | streaming*) echo "INFO mapreduce.JobSubmitter: Submitting tokens for job: job_1_0007" >&2; eval "$THEN" ;;
esac
"""
RUN = "pipes-submit --runner hadoop"
PIPES = "-conf c.xml -D a='b c' -files s3a://b/f -input i -output o -program 'my prog' -map my.Mapper"


@pytest.fixture(autouse=True)
def hadoop(sh):
    (sh.folder / "home/bin").mkdir(parents=True)
    for name in ("hadoop", "mapred"):
        (sh.folder / "home/bin" / name).write_text(RECORDER)
        (sh.folder / "home/bin" / name).chmod(0o755)
    (sh.folder / "my prog").write_text("code")
    (sh.folder / "c.xml").write_text("<configuration/>")
    sh.env["HADOOP_HOME"] = str(sh.folder / "home")


def calls(sh):
    return re.sub(r"\.pipes-program-\w+", "COPY", (sh.folder / "calls").read_text()).splitlines()


PIPES_CALLS = [
    "hadoop|fs|-conf|c.xml|-D|a=b c|-put|-d|-|COPY|",
    "mapred|pipes|-conf|c.xml|-D|a=b c|-files|s3a://b/f|-input|i|-output|o|-map|my.Mapper|-program|COPY#my_prog|",
    "hadoop|fs|-conf|c.xml|-D|a=b c|-rm|-f|-skipTrash|COPY|",
]


def test_a_local_program_is_uploaded_and_removed_even_if_the_job_fails(sh):
    assert b"Submitting tokens" in sh(f"THEN='exit 3' {RUN} {PIPES}", status=3).err
    assert calls(sh) == PIPES_CALLS and (sh.folder / "uploaded").read_text() == "code"


def test_the_dry_run_is_a_script_of_the_same_calls(sh):
    sh(f"{RUN} --dry-run {PIPES} > script; test ! -e calls && bash script")
    assert calls(sh)[1:] == PIPES_CALLS


def test_streaming_flags_pass_as_they_are_and_resource_options_are_dropped(sh):
    log = sh(f"{RUN} --jobs 3 --memory=1G -input a b -output o -mapper 'x  y' -lazyOutput -cmdenv 'A=$B'").err
    assert calls(sh) == ["mapred|streaming|-input|a|-input|b|-output|o|-mapper|x  y|-lazyOutput|-cmdenv|A=$B|"]
    assert b"--jobs is dropped" in log and b"--memory is dropped" in log


@pytest.mark.parametrize("words", ["--overwrite", "--job-dir d", "--dump", "-D pipes.env.A=b", "-input -"])
def test_what_hadoop_cannot_do_is_refused_by_name(sh, words):
    error = sh(f"{RUN} {words} -input i -output o -mapper cat", status=1).err.decode()
    assert re.search(r"-[-a-z]{2,}|pipes\.env\.A", words)[0] in error and "cannot go with --runner hadoop" in error
    assert not (sh.folder / "calls").exists()


def test_a_failed_upload_submits_nothing(sh):
    assert b"Permission denied" in sh(f"PUT_SAYS='put: Permission denied' {RUN} {PIPES}", status=1).err
    assert calls(sh) == PIPES_CALLS[:1]


def test_quiet_shows_hadoops_log_only_after_a_failure(sh):
    job = f"{RUN} --quiet -input i -output o -mapper cat"
    assert sh(job).err == b""
    assert b"the cause" in sh(f"THEN='echo the cause >&2; exit 1' {job}", status=1).err


def test_a_signal_kills_the_job_and_removes_the_program(sh):
    sh(f"export THEN='kill -TERM '$$'; sleep 60'; exec {RUN} {PIPES}", status=-signal.SIGTERM)
    assert calls(sh) == [*PIPES_CALLS[:2], "mapred|job|-conf|c.xml|-D|a=b c|-kill|job_1_0007|", PIPES_CALLS[2]]


def test_no_hadoop_is_a_clear_error(sh, build):
    error = sh(f'HADOOP_HOME= PATH="{build}/bin" {RUN} -input i -output o -mapper cat', status=1).err
    assert b"`mapred` command, which is neither in $HADOOP_HOME/bin nor on PATH" in error
