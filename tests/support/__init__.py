"""What the Python tests share."""

import pytest

pytest.register_assert_rewrite("support.jobs", "support.messages")
