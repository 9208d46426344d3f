"""Publishing a table as a dataset repository on the Hugging Face Hub."""

from staticlookup_builder.publish.release import Release, prepare, upload, write_card

__all__ = ["Release", "prepare", "upload", "write_card"]
