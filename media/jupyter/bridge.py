"""Runs cells on an ipykernel of this Python, for Cadre's JupyterCI tool.

Each line of stdin and stdout is a JSON object with a "kind". In: execute, interrupt. Out: ready, missing, text, image,
done. The bridge exits when the kernel dies or stdin closes.
"""

import json
import os
import queue
import signal
import sys
import tempfile
import threading

POLL_SECONDS = 0.2
START_SECONDS = 60
TEXT_LENGTH = 65536


def send(kind, **fields):
    print(json.dumps({"kind": kind, **fields}), flush=True)


def send_text(text):
    for start in range(0, len(text), TEXT_LENGTH):
        send("text", text=text[start : start + TEXT_LENGTH])


def relay(kind, content):
    if kind == "stream":
        send_text(content["text"])
    elif kind == "error":
        send_text("\n".join(content["traceback"]) + "\n")
    elif kind in ("execute_result", "display_data"):
        data = content["data"]
        image = next((name for name in ("image/png", "image/jpeg") if name in data), None)
        if image:
            send("image", mimeType=image, data="".join(data[image].split()))
        elif "text/plain" in data:
            send_text(data["text/plain"] + "\n")


def poll(manager, get):
    while True:
        try:
            return get(timeout=POLL_SECONDS)
        except queue.Empty:
            if not manager.is_alive():
                sys.exit("The kernel has died.")


def execute(manager, client, code):
    request = client.execute(code, allow_stdin=False, stop_on_error=False)
    failed = False
    while True:
        message = poll(manager, client.get_iopub_msg)
        kind, content = message["msg_type"], message["content"]
        relay(kind, content)
        if message["parent_header"].get("msg_id") == request:
            failed = failed or kind == "error"
            if kind == "status" and content["execution_state"] == "idle":
                send("done", failed=failed)
                return


def read_requests(manager, cells):
    for line in sys.stdin:
        request = json.loads(line)
        if request["kind"] == "interrupt":
            manager.interrupt_kernel()
        else:
            cells.put(request["code"])
    cells.put(None)


def main(folder):
    try:
        import ipykernel  # noqa: F401
        from jupyter_client import KernelManager
        from jupyter_client.kernelspec import KernelSpecManager
    except ImportError as error:
        send("missing", message=str(error))
        return

    # With no folders to search, "python3" is this interpreter and not one that the user has registered.
    manager = KernelManager(
        kernel_name="python3",
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        connection_file=os.path.join(folder, "kernel.json"),
    )
    if os.name == "posix":
        manager.transport, manager.ip = "ipc", os.path.join(folder, "kernel")
    # The kernel echoes what its subprocesses print, which must stay out of this protocol.
    manager.start_kernel(stdout=sys.stderr, extra_arguments=["--HistoryManager.hist_file=:memory:"])
    try:
        client = manager.client()
        client.start_channels(hb=False, stdin=False)
        client.wait_for_ready(timeout=START_SECONDS)
        send("ready")
        cells = queue.Queue()
        threading.Thread(target=read_requests, args=(manager, cells), daemon=True).start()
        for code in iter(lambda: poll(manager, cells.get), None):
            execute(manager, client, code)
    finally:
        manager.shutdown_kernel(now=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory(prefix="cadre-") as scratch:
        main(scratch)
