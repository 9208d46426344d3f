"""word2vec's binary rows: a key, a space and little-endian float32 values, with or without a newline after."""

from typing import IO

import numpy as np

from staticlookup._exchange.rows import BLOCK_BYTES, Header, Rows
from staticlookup._format.manifest import MAX_KEY_BYTES


def read_binary(stream: IO[bytes], header: Header, rows: Rows) -> None:
    width = 4 * header.dimensions
    rest = b""
    while block := stream.read(BLOCK_BYTES):
        block, start = rest + block, 0
        keys, values = [], []
        while 0 <= (space := block.find(b" ", start)) < len(block) - width:
            keys.append(block[start:space].lstrip(b"\n"))
            start = space + 1 + width
            values.append(block[space + 1 : start])
        vectors = np.frombuffer(b"".join(values), "<f4").reshape(-1, header.dimensions)
        rows.add(range(rows.seen + 1, rows.seen + 1 + len(keys)), keys, vectors.astype(np.float32, copy=False))
        rest = block[start:]
        if len(rest) > 1 + MAX_KEY_BYTES + width:
            raise rows.fault(rows.seen + 1, f"the key is longer than the limit of {MAX_KEY_BYTES:,} bytes")
    if rest.strip():
        raise rows.fault(
            rows.seen + 1,
            f"the file ends inside this row, so it is cut short or its header is wrong "
            f"({header.rows:,} rows of {header.dimensions:,} dimensions promised, {rows.seen:,} found)",
        )
