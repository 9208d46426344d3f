"""The grammar of Spanish, Portuguese and Turkish, read backwards: what a word may be a form of."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from staticlookup._forking import cached_property

# A is a or e; I is a high vowel; D is d or t. What is in brackets comes only after a vowel, or only after a consonant.
_PERSON = "(y)Im|sIn|(y)Iz|sInIz|lAr"
_PAST = "DI(?:m|n|k|nIz|lAr)?|sA(?:m|n|k|nIz|lAr)?"
_COPULA = f"(?:(?:(y)mIş)?(?:{_PERSON})?(?:DIr(?:lAr)?)?|(y)(?:{_PAST}|ken))"
_CASE = "(y)I|(y)A|DAn?|(n)In|(y)lA"
_OWNED = f"(?:(?:(I)m|(I)n|(I)mIz|(I)nIz)?(?:{_CASE})?|(s)I(?:nI|nA|ndAn?|nIn|ylA)?)"
_NOUN = f"(?:lAr)?{_OWNED}(?:(?<=[aen])ki(?:ler)?(?:n[ie]|nden?|nin)?)?{_COPULA}"
_TENSE = "Iyor|mIş|(y)AcA[kğ]|[AI]?r|(?<=m[ae])z|mAlI|mAktA"
_VERB = (
    "(?:(?<![aeıioöuü])Il|(?<=[aeıioöuül])(I)n(?=..))?(?:(y)Abil|(y)A?mA|(y)A?m(?=Iyor)|mA)?(?:(y)Abil)?"
    f"(?:(?:{_TENSE})(?:lAr)?{_COPULA}|(?:{_PAST})(?:y(?:{_PAST}))?|(?:DI[kğ]|(y)AcA[kğ]|(y)An|mA){_NOUN}"
    "|mA[kğ](?:I|A|DAn?|lA|DIr)|(y)(?:Ip|ArAk|IncA|AlIm|AyIm|In|InIz)|DIkçA|mAdAn|mAksIzIn|sIn(?:lAr)?|(?<=m[ae])m?)"
)
_VOWELS = "aeıioöuü"
_HARD = {"b": "p", "c": "ç", "d": "t", "g": "k", "ğ": "k"}
_NARROW = dict(zip(_VOWELS, "ıiıiuüuü", strict=True))
_SHORTEST_STEM = 2


def _words(spaced: str) -> list[str]:
    return spaced.split()


def _lists(**spaced: str) -> dict[str, list[str]]:
    return {name: words.split() for name, words in spaced.items()}


def _swaps(spaced: str) -> list[tuple[str, str]]:
    """`ces:z` says that a form in -ces may have a lemma in -z."""
    return [(swap.partition(":")[0], swap.partition(":")[2]) for swap in spaced.split()]


@dataclass(frozen=True)
class Grammar:
    plurals: list[tuple[str, str]]
    agreements: list[tuple[str, str]]  # feminines and superlatives
    endings: Mapping[str, list[str]]  # of the verbs with each infinitive
    stem_changes: Mapping[str, list[tuple[str, str]]]  # patterns, for the verbs with each infinitive
    stems: Mapping[str, list[str]]  # of irregular verbs, which their compounds share
    strong_endings: list[str]  # what those stems take, besides the regular endings
    irregular: Mapping[str, list[str]]  # whole forms
    invariable: list[str]  # function words that look like forms
    pronouns: str  # a pattern of those that are joined to a verb

    def singulars(self, word: str) -> list[str]:
        return _swapped(word, self.plurals)

    def masculines(self, word: str) -> list[str]:
        return [lemma for form in (word, *self.singulars(word)) for lemma in _swapped(form, self.agreements)]

    def infinitives(self, word: str) -> Iterator[str]:
        yield from self._conjugated(word)
        if self.pronouns and (joined := re.fullmatch(self.pronouns, word)):
            verb = joined[1].translate(str.maketrans("áéí", "aei"))
            yield from [verb] if verb.endswith("r") else self._conjugated(verb)

    def _conjugated(self, word: str) -> Iterator[str]:
        for cut in range(2, len(word) + 1):
            stem, ending = word[:cut], word[cut:]
            classes = self._classes.get(ending, [])
            for infinitive in classes if stem not in ("qu", "gu") else ():
                yield from (each + infinitive for each in self._unchanged(stem, infinitive))
            if ending in self.strong_endings or "er" in classes or "ir" in classes:
                yield from (stem[:start] + verb for start in range(cut) if (verb := self._verbs.get(stem[start:])))

    def _unchanged(self, stem: str, infinitive: str) -> set[str]:
        stems = {stem}
        for pattern, own in self.stem_changes[infinitive]:
            stems |= {re.sub(pattern, own, each) for each in stems}
        return stems

    @cached_property
    def _classes(self) -> dict[str, list[str]]:
        classes: dict[str, list[str]] = {}
        for infinitive, endings in self.endings.items():
            for ending in endings:
                classes.setdefault(ending, []).append(infinitive)
        return classes

    @cached_property
    def _verbs(self) -> dict[str, str]:
        return {stem: verb for verb, stems in self.stems.items() for stem in stems}


def _swapped(word: str, swaps: list[tuple[str, str]]) -> list[str]:
    lemmas = (word.removesuffix(ending) + own for ending, own in swaps if word.endswith(ending))
    return [lemma for lemma in lemmas if len(lemma) > 2]


def _last_vowel(swaps: str) -> list[tuple[str, str]]:
    return [(f"{vowel}(?=[^aeiou]*$)", own) for vowel, own in _swaps(swaps)]


_ES_FUTURE = "é ás á emos éis án ía ías íamos íais ían"
_ES_ER_IR = (
    "o es e en í iste ió imos isteis ieron ía ías íamos íais ían a as amos áis an iera ieras iéramos ierais ieran "
    "iese ieses iésemos iesen iere iendo ido ida idos idas yó yeron yendo yera yeran yese ído ída ídos ídas íste ímos"
)
SPANISH = Grammar(
    plurals=_swaps("s: ces:z ones:ón anes:án enes:én ines:ín unes:ún eses:és es: ágenes:agen ígenes:igen ámenes:amen"),
    agreements=_swaps("a:o ora:or ola:ol esa:és ona:ón ana:án ísimo:o ísima:o ísimo:e ísima:e ísimo: ísima:"),
    endings=_lists(
        ar="o as a amos áis an é aste ó asteis aron aba abas ábamos abais aban e es emos éis en ara aras áramos arais "
        "aran ase ases ásemos asen ando ado ada ados adas ad ás" + f" {_ES_FUTURE}".replace(" ", " ar"),
        er=f"{_ES_ER_IR} emos éis ed és" + f" {_ES_FUTURE}".replace(" ", " er"),
        ir=f"{_ES_ER_IR} ís id" + f" {_ES_FUTURE}".replace(" ", " ir"),
    ),
    stem_changes={
        "ar": _swaps("qu$:c gu$:g gü$:gu c$:z") + _last_vowel("ie:e ue:o ue:u í:i ú:u"),
        "er": _swaps("zc?$:c j$:g") + _last_vowel("ie:e ue:o"),
        "ir": _swaps("zc?$:c j$:g y$:") + _last_vowel("ie:e ie:i ue:o i:e u:o í:i ú:u") + _swaps("g$:gu igu$:egu"),
    },
    stems=_lists(
        tener="teng tendr tuv", poner="pong pondr pus puest", venir="veng vendr vin", hacer="hag har hic hiz hech",
        decir="dig dir dij dic dich", poder="podr pud", querer="querr quis", saber="sabr sup sep", salir="salg saldr",
        valer="valg valdr", traer="traig traj", caer="caig", ducir="duj", andar="anduv", estar="estuv", oír="oig oy",
        haber="habr hub hay", caber="cabr cup quep", olver="uelt", scribir="scrit", brir="biert", morir="muert",
    ),
    strong_endings=f"{_ES_FUTURE} os eron era eran ese".split(),
    irregular=_lists(
        ser="soy eres es somos sois son sos era eras éramos eran fui fuiste fue fuimos fueron sea seas seamos sean "
        "fueras fuéramos fueran fuese fuesen sido siendo será serán sería serían seré serás",
        ir="voy vas va vamos vais van iba ibas íbamos iban vaya vayas vayamos vayan ido yendo iré irás irá iremos irán "
        "iría irían",
        estar="estoy estás está están esté estés estén",
        haber="he has ha hay hemos han",
        dar="doy das da damos dais dan di diste dio dimos dieron daba daban dé des den diera dieran dando daré dará "
        "daremos darán daría dame",
        ver="veo ves ve vemos veis ven vi viste vio vimos vieron veía veían vea veas veamos vean viera viendo veré "
        "verás verá veremos verán vería",
        saber="sé", hacer="haz", tener="ten", poner="pon", decir="dime", oír="oí oyó oyeron oía oímos oyendo",
        reír="ríe ríen rió rieron riendo reía", oler="huele huelen", el="la los las", uno="un una unos unas",
        creer="creo crees cree creemos creen", este="esta estos estas", ese="esa esos esas", él="ella ellos ellas",
        aquel="aquella aquellos aquellas", varios="varias", joven="jóvenes", orden="órdenes", su="sus", mi="mis",
    ),
    invariable=_words(
        "para como sobre entre nada cada esto eso martes ante bajo contra desde donde hacia hasta luego menos "
        "mientras antes nos les tus pues tras apenas además salvo tarde cerca fuera casi"
    ),
    pronouns="(.+?(?:[aeií]r|ndo)|.*[áéí].*?[aen])(?:[mts]e|n?os|(?:[mts]e|n?os)?l[aeo]s?)",
)  # fmt: skip

_PT_FUTURE = "ei ás á emos eis ão ia ias íamos iam"
_PT_ER_IR = "o es e em i ia ias íamos iam a as amos am ido ida idos idas"
_PT_STRONG = "este emos eram era er eres ermos erem esse esses éssemos essem"
PORTUGUESE = Grammar(
    plurals=_swaps("s: ões:ão ães:ão ns:m ais:al éis:el eis:el eis:il óis:ol uis:ul is:il eses:ês res:r zes:z ses:s"),
    agreements=_swaps("a:o ora:or ola:ol esa:ês ã:ão eia:eu ona:ão íssimo:o íssima:o íssimo:e íssima:e"),
    endings=_lists(
        ar="o as a amos ais am ei aste ou ámos aram ava avas ávamos avam e es emos em ara asse asses ássemos assem "
        "ares armos arem ando ado ada ados adas á" + f" {_PT_FUTURE}".replace(" ", " ar"),
        er=f"{_PT_ER_IR} {_PT_STRONG} eis eu êssemos endo ê" + f" {_PT_FUTURE}".replace(" ", " er"),
        ir=f"{_PT_ER_IR} imos iste iu iram ira isse isses íssemos issem ires irmos irem indo í ía íam íram ído ída "
        "ídos ídas ísse írem" + f" {_PT_FUTURE}".replace(" ", " ir"),
    ),
    stem_changes={
        "ar": _swaps("qu$:c gu$:g c$:ç ei$:e ei$:i"),
        "er": _swaps("ç$:c j$:g ei$:e"),
        "ir": _swaps("j$:g ai$:a") + _last_vowel("i:e u:o o:u ú:u") + _swaps("ig$:egu"),
    },
    stems=_lists(
        ter="tenh tiv tinh tev", fazer="faç fiz far feit", dizer="dig diss dir dit", trazer="trag troux trar",
        poder="poss pud", querer="quis queir", saber="soub saib", estar="estiv estej estev", haver="houv haj",
        vir="venh vinh", pedir="peç", ouvir="ouç", perder="perc", valer="valh", screver="scrit", brir="bert",
        por="ponh punh pus",
    ),
    strong_endings=f"{_PT_FUTURE} os".split(),
    irregular=_lists(
        ser="sou és é somos são era eras éramos eram fui foste foi fomos foram seja sejas sejamos sejam fosse fossem "
        "for forem sido sendo será serão seria seriam serei serem",
        ir="vou vais vai vamos vão ia íamos iam vá ido indo irei irá iremos irão iria iriam",
        estar="estou estás está estão", haver="há hei",
        ter="tens tem temos têm tido tendo terei terá teremos terão teria teriam terem",
        dar="dou dás dá damos dão dei deu demos deram dava davam dê der dando darei dará darão daria",
        ver="vejo vês vê vemos veem vêem vi viu vimos viram veja vejam vendo verá veremos",
        vir="vens vem vêm vim veio vieram vier viesse vindo virá virão",
        ler="leio lê leem li leu leram leia lendo", pôr="põe põem pôs pondo ponho ponha puseram",
        fazer="faz fez fiz", dizer="diz", trazer="traz", querer="quer quis", saber="sei", poder="pôde", sair="sai",
        cair="cai", manter="mantém mantêm", conter="contém contêm", obter="obtém", o="os", um="uma uns umas",
        bom="boa boas", meu="minha minhas", seu="sua suas", teu="tua tuas", qual="quais", algum="alguma alguns algumas",
    ),
    invariable=_words(
        "para como sobre entre nada cada este esta esse essa pelo pela pelos pelas desde onde menos antes mais mas "
        "nos nas dos das aos pois depois apenas após logo tarde cerca fora numa nossa nosso ela elas cedo disso "
        "nós na no"
    ),
    pronouns="",
)  # fmt: skip
GRAMMARS = {"es": SPANISH, "pt": PORTUGUESE}


def turkish_lemmas(word: str) -> Iterator[str]:
    """Gives what the lower-case `word` may be a form of, longest stem first. A verb is given in -mak or -mek."""
    noun, verb = _pattern(_NOUN), _pattern(_VERB)
    for cut in range(len(word) - 1, _SHORTEST_STEM - 1, -1):
        stem, suffixes = word[:cut], word[cut:]
        if not (vowels := [letter for letter in stem if letter in _VOWELS]):
            continue
        if verb.fullmatch(word, cut):
            if stem[-1] == "d" and suffixes[0] in _VOWELS:  # gidiyor
                yield _infinitive(stem[:-1] + "t", vowels[-1])
            yield _infinitive(stem, vowels[-1])
            if suffixes[1:4] == "yor":  # which takes the place of a last vowel: istiyor
                yield _infinitive(stem + ("a" if vowels[-1] in "aıou" else "e"), vowels[-1])
                yield _infinitive(stem + suffixes[0], vowels[-1])
        if noun.fullmatch(word, cut):
            yield from _before_vowel(stem, vowels[-1]) if suffixes[0] in _VOWELS else [stem]


def shared_letters(word: str, lemma: str) -> int:
    shared = next((place for place, (a, b) in enumerate(zip(word, lemma + " ", strict=False)) if a != b), len(word))
    is_plural = word[shared - 2 : shared + 1] in ("lar", "ler")  # yollar is from yol sooner than from yollamak
    return shared - 3 * is_plural


def _infinitive(stem: str, vowel: str) -> str:
    return stem + ("mak" if vowel in "aıou" else "mek")


def _before_vowel(stem: str, vowel: str) -> Iterator[str]:
    """The stem kitab- is kitap, hakk- is hak, and şehr- is şehir."""
    hard = stem[:-1] + _HARD.get(stem[-1], stem[-1])
    yield from dict.fromkeys([hard, stem])
    if stem[-1] == stem[-2]:
        yield stem[:-1]
    elif stem[-2] not in _VOWELS:
        yield stem[:-1] + _NARROW[vowel] + hard[-1]


@cache
def _pattern(suffixes: str) -> re.Pattern[str]:
    vowel, consonant = f"(?<=[{_VOWELS}])", f"(?<![{_VOWELS}])"
    suffixes = re.sub(r"\(([yns])\)", rf"(?:{vowel}\1|{consonant})", suffixes)
    suffixes = suffixes.replace("(I)", f"(?:{consonant}I|{vowel})").replace("[AI]", "(?:A|I)")
    voicing = "(?:(?<=[çfhkpsşt])t|(?<![çfhkpsşt])d)"
    return re.compile(suffixes.replace("A", "[ae]").replace("I", "[ıiuü]").replace("D", voicing))
