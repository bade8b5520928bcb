import os
import subprocess
import sys

import pytest

from kernelindex.accounts import tokens

KI = [sys.executable, "-c", "from kernelindex.client.cli import main; main()"]


@pytest.fixture
def ki(live_server, contributor):
    """Runs the real command against a live site, with the contributor's token."""
    token = tokens.create_token(contributor, name="ki", scopes=list(tokens.SCOPES))

    def run(*arguments, answer="", **variables):
        environment = os.environ | {"KERNELINDEX_URL": live_server.url, "KERNELINDEX_TOKEN": token} | variables
        return subprocess.run(
            [*KI, *map(str, arguments)], env=environment, input=answer, capture_output=True, text=True
        )

    return run
