"""word2vec's binary rows: a key, a space and little-endian float32 values, with or without a newline after."""

from collections.abc import Sequence
from typing import IO

import numpy as np

from staticlookup._arrays import Floats
from staticlookup._exchange.rows import BLOCK_BYTES, LONG_KEY, Header, RowCollector
from staticlookup._format.manifest import MAX_KEY_BYTES


def read_binary(stream: IO[bytes], header: Header, rows: RowCollector) -> None:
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
            raise rows.fault(rows.seen + 1, LONG_KEY)
    if rest.strip():
        raise rows.fault(
            rows.seen + 1,
            "the file ends inside this row, so it is cut short or its header is wrong "
            f"({header.rows:,} rows of {header.dimensions:,} dimensions promised, {rows.seen:,} found)",
        )


def binary_rows(keys: Sequence[str], vectors: Floats) -> bytes:
    rows = vectors.astype("<f4", copy=False)
    return b"".join(b"%s %s\n" % (key.encode(), row.tobytes()) for key, row in zip(keys, rows, strict=True))
