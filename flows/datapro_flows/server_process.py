"""A Prefect server on loopback that ends when its parent does: `python -m datapro_flows.server_process PORT LOCK`.

It prints the API's URL, then "ready". Where the user's own Prefect settings name a server, it prints "configured".
"""

import asyncio
import gc
import os
import socket
import sys
import threading
from contextlib import suppress

from filelock import FileLock, Timeout

HOST = "127.0.0.1"
CONFIGURED, READY, PORT_TAKEN = "configured", "ready", "port taken"
STOP_SECONDS = 10  # a server that has not shut down by then never will


def main(port: int, lock_path: str) -> None:
    from prefect.settings import get_current_settings

    if get_current_settings().api.url:
        _tell(CONFIGURED)
        return
    tenancy = FileLock(f"{lock_path}.port")
    if port:
        with suppress(Timeout):
            tenancy.acquire(3 * STOP_SECONDS)  # the server of a `serve` that was killed may still be starting or ending
    try:
        listener = socket.create_server((HOST, port))
    except OSError:
        _tell(PORT_TAKEN)
        return
    _tell(f"http://{HOST}:{listener.getsockname()[1]}/api")
    asyncio.run(_serve(listener, lock_path))


async def _serve(listener: socket.socket, lock_path: str) -> None:
    import uvicorn
    from prefect.server.api.server import create_app

    config = uvicorn.Config(create_app(final=True), log_level="error", lifespan="on", timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)

    def follow_parent() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the pipe closes, however the parent ended
        server.should_exit = True
        threading.Event().wait(STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    with FileLock(lock_path):  # two servers that migrate one new database both crash
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.02)
    if server.started:
        _tell(READY)
    await serving


def _tell(news: str) -> None:
    print(news, flush=True)


if __name__ == "__main__":
    gc.set_threshold(50_000)  # as the command does, since searching the imports for garbage slows the start
    main(int(sys.argv[1]), sys.argv[2])
