"""A small corpus and vocabulary for builds with real models."""

from staticlookup_builder.teacher.tokenizer import Spans

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

RIVER = [
    "She sat on the grassy bank of the river and watched the water flow past.",
    "The flood washed away the muddy bank beside the stream last spring.",
    "Willows grow along the steep banks of the river below the mill.",
    "The canoe drifted towards the far bank of the river at dusk.",
]
MONEY = [
    "The bank approved the loan and raised the interest rate on savings.",
    "He deposited his wages at the bank and asked about a mortgage.",
    "Investors withdrew their money when the bank announced heavy losses.",
    "The bank charges its customers a fee for every overdraft.",
]
OTHERS = [
    "The car stalled at the lights and a truck had to tow it away.",
    "An automobile needs fuel, oil and a careful driver on the road.",
    "The cat slept on the warm sofa while the dog barked outside.",
    "Two cats chased the mice around the barn all night long.",
    "A dog and its puppy ran across the field after a ball.",
    "We ate ice cream on the beach until the sun went down.",
    "The ice-cream van plays a tune whenever it enters our street.",
    "Homemade icecream melts faster than the kind sold in shops.",
    "They told us. The anteater licked up a whole nest of termites.",
]
SENTENCES = RIVER + MONEY + OTHERS
WORDS = ["bank", "river", "loan", "car", "truck", "cat", "dog", "puppy", "mouse", "ice cream", "aardvark", "u"]


def spans_of(*pairs):
    """From pairs of a text and a word in it."""
    starts = [text.rindex(word) for text, word in pairs]
    return Spans.of(
        [text for text, _ in pairs], [(i, start, start + len(pairs[i][1])) for i, start in enumerate(starts)]
    )


def tiny_model(folder, kind, **settings):
    """A folder with seeded random weights of a real architecture, and MiniLM's tokenizer."""
    import torch
    import transformers

    sizes = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4, "vocab_size": 30522}
    sizes |= {"d_ff": 128, "d_kv": 16} if kind == "t5" else {"intermediate_size": 128}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **sizes | settings)
    (transformers.T5EncoderModel if kind == "t5" else transformers.AutoModel.from_config)(config).save_pretrained(
        folder
    )
    transformers.AutoTokenizer.from_pretrained(MINILM).save_pretrained(folder)
    return str(folder)


def overridden(usual, flags):
    """Joins both in one command line, where an option or a setting of one value may be given only once."""

    def name(flag, value):
        return value.partition("=")[0] if flag == "--set" else flag

    replaced = set(map(name, flags, [*flags[1:], ""])) - {"--corpus", "--task"}
    pairs = zip(usual[::2], usual[1::2], strict=True)
    return [*(item for pair in pairs if name(*pair) not in replaced for item in pair), *flags]
