"""Tables inside other libraries: the modules `sklearn`, `langchain` and `mteb`, each with an extra of its name."""
