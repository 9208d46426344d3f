"""Tables as dataset repositories on the Hugging Face Hub; described in docs/files.md."""
