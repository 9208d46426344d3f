"""Publishing a table as a dataset repository on the Hugging Face Hub."""

from staticlookup_builder.publish.card import write_card
from staticlookup_builder.publish.upload import Release, prepare, upload

__all__ = ["Release", "prepare", "upload", "write_card"]
