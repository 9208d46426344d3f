"""Cutting a large text into chunks and recognising them, by whole-array operations on its bytes."""

import numpy as np

from staticlookup._arrays import Array

FINGERPRINT_BYTES = 16
_FINGERPRINT = np.dtype(f"V{FINGERPRINT_BYTES}")
_SLOT_BITS = 20
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
# Row n keeps the first n bytes. The last row, for any longer chunk, keeps none, and no chunk is all zeros.
_MASKS = np.array(
    [b"\xff" * (n % (FINGERPRINT_BYTES + 1)) for n in range(FINGERPRINT_BYTES + 2)], f"S{FINGERPRINT_BYTES}"
).view(_FINGERPRINT)


class Scan:
    """The chunks of some texts. A chunk's fingerprint is its bytes as two numbers, or zeros if it is too long."""

    def __init__(self, texts: list[str]) -> None:
        data = _joined(texts)
        ends_of_texts = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
        if len(ends_of_texts) > len(texts) + 1:
            data = _joined([text.replace("\0", " ") for text in texts])
            ends_of_texts = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
        inside = np.frombuffer(data, np.uint8) > ord(" ")
        edges = np.flatnonzero(inside[1:] != inside[:-1])
        self._data = data
        self._starts = edges[::2] + 1
        self._lengths = edges[1::2] - edges[::2]
        self.bounds = self._starts.searchsorted(ends_of_texts).astype(np.int32)
        windows: Array = np.ndarray(len(data) - FINGERPRINT_BYTES, _FINGERPRINT, data, strides=(1,))
        fingerprints = windows[self._starts].view(np.uint64)
        fingerprints &= _MASKS.take(self._lengths, mode="clip").view(np.uint64)
        self.fingerprints = fingerprints.reshape(-1, 2)

    def chunks(self, positions: Array) -> list[bytes]:
        spans = zip(self._starts[positions].tolist(), self._lengths[positions].tolist(), strict=True)
        return [self._data[start : start + length] for start, length in spans]


class FingerprintIndex:
    """A cache from fingerprints to numbers with one place for each hash: the first chunk to claim a place keeps it."""

    def __init__(self) -> None:
        self._numbers = np.zeros(1 << _SLOT_BITS, np.int32)

    def guess(self, fingerprints: Array) -> Array:
        """The number in each fingerprint's place, which may be another fingerprint's. 0 where the place is free."""
        numbers: Array = self._numbers.take(_slots(fingerprints), mode="clip")
        return numbers

    def offer(self, fingerprints: Array, numbers: Array) -> None:
        slots = _slots(fingerprints)
        free = (self._numbers[slots] == 0) & (fingerprints[:, 0] != 0)
        self._numbers[slots[free][::-1]] = numbers[free][::-1]  # the last write wins


def fingerprints_of(chunks: list[bytes]) -> Array:
    """A chunk with a zero byte gets no fingerprint, since that byte would pass for padding."""
    short = [chunk if len(chunk) <= FINGERPRINT_BYTES and 0 not in chunk else b"" for chunk in chunks]
    return np.array(short, f"S{FINGERPRINT_BYTES}").view(np.uint64).reshape(-1, 2)


def _slots(fingerprints: Array) -> Array:
    mixed = fingerprints[:, 1] * _MIXERS[1]
    mixed += fingerprints[:, 0]
    mixed *= _MIXERS[0]
    mixed >>= 64 - _SLOT_BITS
    slots: Array = mixed.view(np.int64)
    return slots


def _joined(texts: list[str]) -> bytes:
    """Each text between two zero bytes, with room at the end to read a whole fingerprint."""
    return "\0".join(["", *texts, " " * FINGERPRINT_BYTES]).encode(errors="replace")
