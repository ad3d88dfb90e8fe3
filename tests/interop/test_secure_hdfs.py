"""HDFS behind Kerberos and TLS, reached with a delegation token."""

import pytest

JOB = "pipes-submit -D pipes.hdfs.ca.file=$KEYS/ca.pem"


@pytest.fixture(autouse=True)
def secure_shell(sh, secure_hdfs):
    web = f"swebhdfs://{secure_hdfs.setting('dfs.namenode.https-address')}/user/alice/{sh.folder.name}"
    sh.env.update(KEYS=str(secure_hdfs.jvm.folder), WEB=web)
    (sh.folder / "in").write_text("b\t2\na\t1\n")


@pytest.mark.parametrize(
    "command",
    [
        f"HADOOP_TOKEN=$(cat $KEYS/token.text) {JOB}",
        f"HADOOP_TOKEN_FILE_LOCATION=$KEYS/token.WRITABLE {JOB}",
        f"{JOB} -tokenCacheFile $KEYS/token.PROTOBUF",
    ],
    ids=["variable", "file", "flag"],
)
def test_a_token_opens_the_cluster_and_is_in_no_log_or_dump(sh, secure_hdfs, command):
    log = sh(f"{command} -input in -output $WEB/out -mapper cat -verbose --dump --job-dir first 2>&1").out
    back = sh(f"{command} -input $WEB/out -output - -mapper cat --dump --job-dir second")
    assert back.out == b"a\t1\nb\t2\n"
    token = (secure_hdfs.jvm.folder / "token.text").read_bytes()
    kept = [path.read_bytes() for path in sh.folder.rglob("*") if path.is_file()]
    assert len(kept) > 6 and not any(token[20:60] in text for text in [log, back.err, *kept])


def test_the_site_files_lead_an_hdfs_uri_to_https(sh):
    sh.env["HADOOP_USER_NAME"] = "alice"
    command = f"HADOOP_CONF_DIR=$KEYS/conf {JOB} -tokenCacheFile $KEYS/token.WRITABLE -mapper cat"
    sh(f"{command} -input file:$PWD/in -output relative")
    assert sh(f"{command} -input /user/alice/relative -output -").out == b"a\t1\nb\t2\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (JOB, b"no delegation token"),
        (f"HADOOP_TOKEN=$(cat $KEYS/wrong-token.text) {JOB}", b"password doesn't match"),
        ("HADOOP_TOKEN=$(cat $KEYS/token.text) pipes-submit", b"is not trusted"),
    ],
    ids=["no-token", "wrong-token", "unknown-certificate"],
)
def test_a_refusal_is_one_clear_error(sh, secure_hdfs, command, cause):
    error, last = sh(f"{command} -input in -output $WEB/out -mapper cat", status=5).err.splitlines()
    assert cause in error and last == b"Streaming Command Failed!"
    assert (secure_hdfs.jvm.folder / "token.text").read_bytes()[:40] not in error
