"""HAR entries and WARC records, written by hand so that they can be as faulty as real ones."""

import json

SHOP = "https://shop.test/"
HTML = {"Content-Type": "text/html"}


def har_entry(path, status=200, *, headers=HTML, more=None, **content):
    listed = [{"name": name, "value": value} for name, value in headers.items()]
    response = {"status": status, "headers": listed, "content": content}
    return {"request": {"method": "GET", "url": SHOP + path}, "response": response, **(more or {})}


def har_of(*entries):
    return json.dumps({"log": {"entries": entries}})


def warc_record(path, body=b"", status=200, *, headers=HTML, kind="response", **fields):
    """`Payload_Digest="x"` gives the record the field WARC-Payload-Digest. With no status it has no HTTP headers."""

    def block(first, pairs):
        return "".join([f"{first}\r\n", *(f"{name}: {value}\r\n" for name, value in pairs.items()), "\r\n"]).encode()

    payload = (block(f"HTTP/1.1 {status} -", headers) if status else b"") + body
    own = {"Type": kind, "Target_URI": SHOP + path, **fields}
    named = {f"WARC-{name.replace('_', '-')}": value for name, value in own.items()}
    return block("WARC/1.1", named | {"Content-Length": len(payload)}) + payload + b"\r\n\r\n"
