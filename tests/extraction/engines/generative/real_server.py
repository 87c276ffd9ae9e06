"""`transformers serve`, a real OpenAI-compatible server."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import free_port, wait_for


@contextmanager
def transformers_serve(model):
    """Gives the address for RAPTOR_SERVED_URL."""
    port = free_port()
    command = [Path(sys.executable).with_name("transformers"), "serve", model, "--host=127.0.0.1", f"--port={port}"]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with subprocess.Popen(command, env=os.environ | offline) as server:

        def listening():
            assert server.poll() is None, "transformers serve stopped"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_for(listening, "transformers serve")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()
