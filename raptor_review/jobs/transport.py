"""The broker of a one-machine site: kombu's folder of messages, made safe for several processes."""

import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Fan-out keeps its routes in a file that processes starting together corrupt, and nothing here broadcasts.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # kombu writes in place, so a worker can take half a message and stop on it.
        with tempfile.NamedTemporaryFile("w", dir=self.data_folder_out) as draft:
            draft.write(dumps(payload))
            draft.flush()
            Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg").hardlink_to(draft.name)


class Transport(filesystem.Transport):
    Channel = Channel
