"""The words that a copy may lack, and those that change what a text says."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# A copy may lack these. Only English ones may stand for one another: elsewhere an article shows who does what.
INTERCHANGEABLE = _words(
    "the a an my please pls plz kindly just really very actually simply basically literally also "
    "hi hello hey thanks thx cheers"
)
# A copy may lack these, but not have them elsewhere: 'is it safe' asks what 'it is safe' says.
FIXED_IN_PLACE = _words("is are am i my")
_WEIGHTLESS = {
    "en": " ".join([*INTERCHANGEABLE, *FIXED_IN_PLACE, "and", "that"]),
    "ar": "رجاء مرحبا شكرا",
    "de": "der die das den dem ein eine einen bitte hallo danke mal",
    "es": "el la los las un una hola gracias",
    "fi": "hei kiitos",
    "fr": "le la les un une bonjour merci svp",
    "he": "בבקשה שלום תודה",
    "hi": "कृपया नमस्ते धन्यवाद",
    "id": "tolong mohon silakan halo",
    "it": "il lo la i gli le un una ciao grazie",
    "nl": "de het een alstublieft alsjeblieft hallo bedankt",
    "pl": "proszę cześć dziękuję",
    "pt": "o a os as um uma olá obrigado obrigada",
    "ru": "пожалуйста привет здравствуйте спасибо же",
    "sv": "hej tack vänligen",
    "tr": "lütfen merhaba teşekkürler",
    "zh": "请 的 啊 呀 吧",
}
# Of every language, since a table is often given texts in another.
NEGATIONS = _words(
    """not no never none nor neither nothing nobody nowhere without non hardly barely unable
    لا لم لن ليس ليست غير بدون nicht kein keine keinen keinem keiner nie niemals nichts ohne nunca sin nada nadie jamás
    ei eivät emme ette älä ilman ne pas jamais sans aucun aucune rien לא אין בלי ללא אל नहीं न मत बिना
    tidak tak bukan belum jangan tanpa mai senza nessun nessuno niente niet geen nooit zonder niets bez nigdy
    não sem nenhum nenhuma не нет ни без никогда нельзя inte ej ingen inget inga aldrig utan değil yok hiç asla
    不 没 沒 无 無 未 非 别 勿 な ず ん 안 못 않 없"""
)
# A text in other words must have these as often: each turns a role, a direction or a size.
MARKERS = _words("by off xs xl xxl xxxl ii iii iv vi vii viii ix xi xii")
# The words of one entry exclude one another. Those joined by `/` do not.
_CONTRASTS = """
in/inside out/outside, up down, to from, before after, above/over below/under, for against, and or, all/every some,
more/most less/least/fewer, many/much few, first last, next previous, left right, north south east west, min max,
minimum maximum, he/him/his she/her, man/men/mens/male/boy/boys woman/women/womens/female/girl/girls, true/yes false,
small/mini medium large/big, high/higher low/lower, long/longer short/shorter, hot/warm cold/cool, new old/used,
good/better/best bad/worse/worst, fast/faster slow/slower, early/earlier late/later, cheap expensive, safe dangerous,
today tomorrow yesterday, daily weekly monthly yearly/annual, always sometimes, must may, black white red green blue,
rise/rises/rose/gain/gains/raise/raises/raised/increase/increased fall/falls/fell/drop/drops/dropped/cut/cuts/decrease,
win/wins/won lose/loses/lost, buy/buys/bought sell/sells/sold, open/opens/opened close/closes/closed, profit loss,
start/starts/started/begin stop/stops/stopped/end/ends/ended, add/adds/added/create remove/removes/removed/delete,
send/sends/sent receive/receives/received, deposit withdraw/withdrawal, credit debit, love/like hate, read write,
accept/accepted/approve/approves/approved/allow/allowed reject/rejects/rejected/deny/denied/declined/block/blocked,
pass/passes/passed/succeeded/success/successful fail/fails/failed/failure, guilty innocent, positive negative,
one two three four five six seven eight nine ten twenty hundred thousand million billion
"""
_SIDES = {
    word: (entry, side)
    for entry, sides in enumerate(_CONTRASTS.split(","))
    for side, words in enumerate(sides.split())
    for word in words.split("/")
}
_OPPOSING_PREFIX = _words("un in im il ir dis non de anti mis a en ex up down over under hyper hypo pre post on off")


def weightless_words(language: str) -> frozenset[str]:
    """With the marks for feet and inches, which may also end a quotation."""
    return frozenset([*_WEIGHTLESS.get(language, "").split(), "'", '"'])


def has_opposites(first: set[str], second: set[str]) -> bool:
    """By the list, or as `lock` and `unlock` or `import` and `export` are."""
    ours, theirs = ({_SIDES[word] for word in words if word in _SIDES} for words in (first, second))
    return any(entry == other and side != its for entry, side in ours for other, its in theirs) or bool(
        _stems(first) & _stems(second)
    )


def _stems(words: set[str]) -> set[str]:
    stems = {word.removeprefix(prefix) for word in words for prefix in _OPPOSING_PREFIX}
    return {stem for stem in stems if len(stem) > 3}
