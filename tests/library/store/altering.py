"""Changing a stored table while keeping its manifest true, so that the checks behind the checksums are reached."""

import hashlib
import json

from safetensors.numpy import load_file, save


def alter_manifest(folder, change):
    fields = json.loads((folder / "manifest.json").read_text())
    change(fields)
    (folder / "manifest.json").unlink()
    (folder / "manifest.json").write_text(json.dumps(fields))


def replace_file(path, content):
    path.unlink()
    path.write_bytes(content)
    entry = {"bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
    alter_manifest(path.parent, lambda fields: fields["files"][path.name].update(entry))


def alter_tensors(path, change):
    tensors = load_file(path)
    change(tensors)
    replace_file(path, save(tensors))


def split_header(path):
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    return content[8:start], content[start:]


def replace_header(path, header):
    replace_file(path, len(header).to_bytes(8, "little") + header + split_header(path)[1])


def alter_header(path, change):
    header = json.loads(split_header(path)[0])
    change(header)
    replace_header(path, json.dumps(header).encode())
