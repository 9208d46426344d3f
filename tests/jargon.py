"""A small corpus in which `pickle` and `shell` have a programmer's meanings, and some words are in no table."""

import random

TOPICS = [
    "pickle pickles serialize object bytes file format load binary protocol stream encode unpickler frobnicate",
    "shell command terminal prompt script console execute process arguments output login zshrc",
    "server socket connection client port request network packet address host timeout pasword",
    "window button menu cursor click screen icon dialog toolbar scroll font widgetron",
    "database query table column index record transaction schema row cursor backup sqlfu",
    "thread lock queue worker task schedule wait signal deadlock pool coroutine",
]
PHRASES = {1: ["dry-flush"], 5: ["green unicorn"]}
GLOSSARY = {"Quokka": "our service that sends invoices and collects payments", "bucket": "a folder in cloud storage"}


def texts(count=900):
    chance = random.Random(0)
    for number in range(count):
        topic = number % len(TOPICS)
        words = chance.sample(TOPICS[topic].split(), 7) + PHRASES.get(topic, [])
        chance.shuffle(words)
        yield " ".join(f"{chance.choice(['the', 'a', 'of', 'with', 'and'])} {word}" for word in words) + "."
