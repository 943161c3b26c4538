import os

# `scripts/dev.py browsers` sets this, inside a network namespace. Any other run has no Selenium.
collect_ignore_glob = [] if os.environ.get("ASKD_TEST_GECKODRIVER") else ["test_*.py"]
