"""Publishing a table as a dataset repository on the Hugging Face Hub; described in docs/hub.md."""
