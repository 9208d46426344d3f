"""Prints the words of the pair sets and of THINGS, one to a line, for a build that is to cover them all.

python reproductions/benchmark_words.py > words.txt
"""

from staticlookup.evaluate._tasks.catalogue import load_task

if __name__ == "__main__":
    tasks = ("simlex", "ws353", "men", "simverb", "rw", "rg65", "things-rsa")
    print(*sorted({word.lower() for task in tasks for word in load_task(task).words}), sep="\n")
