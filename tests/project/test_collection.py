import os
import subprocess
import sys
import time

COLLECTED = time.time()
TICK = 2  # seconds, of the time in a zip file


def test_another_process_collects_the_same_tests_in_the_same_order(request):
    """pytest-xdist refuses to run when its workers disagree, as they do over an id that holds a time or a hash."""
    time.sleep(max(0, COLLECTED + TICK - time.time()))
    own = [item.nodeid for item in request.session.items]
    files = list(dict.fromkeys(nodeid.partition("::")[0] for nodeid in own))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--collect-only", "-q", "-p", "no:cacheprovider", *files],
        cwd=request.config.rootpath,
        env=os.environ | {"PYTHONHASHSEED": "random"},
        capture_output=True,
        text=True,
        check=True,
    )
    chosen = set(own)
    assert [line for line in done.stdout.splitlines() if line in chosen] == own
