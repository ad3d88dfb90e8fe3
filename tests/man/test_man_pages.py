"""The manual as man shows it."""

from pathlib import Path

import pytest

PAGES = sorted(page.stem for page in Path(__file__).parents[2].glob("man/*.md"))


@pytest.mark.parametrize("page", PAGES)
def test_mandoc_has_no_complaint(sh, build, page):
    result = sh(f'mandoc -T lint "{build}/man/man{page[-1]}/{page}"', status=None)
    assert (result.status, result.out.decode()) == (0, "")
