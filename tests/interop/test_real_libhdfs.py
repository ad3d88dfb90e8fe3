"""The tests of hdfs.h in tests/lib/hdfs, on real HDFS."""

import pytest
from test_libhdfs import (  # noqa: F401
    Connection,
    test_a_failure_sets_errno_and_says_why,
    test_folders_are_made_listed_renamed_and_deleted,
    test_hflush_shows_the_data_and_append_adds_to_it,
    test_what_is_written_in_pieces_is_read_back_from_anywhere,
)


@pytest.fixture
def fs(build, hdfs, cluster, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(cluster.conf))
    return Connection(build, b"default", hdfs.path)


def test_the_example_opens_its_splits_on_hdfs(sh, hdfs):
    sh("seq 30000 | rev | cut -c 1-3 | paste - - - > in")
    hdfs.fs("-D", "dfs.blocksize=32768", "-D", "fs.hdfs.impl.disable.cache=true", "-put", sh.folder / "in", "@in")
    log = sh("pipes-submit -program file:$EXAMPLES/wordcount-hdfs -input $DIR/in -output $DIR/out").err
    assert b"Launched map tasks=4" in log
    counts = sh("tr '\\t' '\\n' < in | LC_ALL=C sort | uniq -c | awk '{ print $2 \"\\t\" $1 }'").out
    assert hdfs.fs("-cat", "@out/part-00000") == counts
