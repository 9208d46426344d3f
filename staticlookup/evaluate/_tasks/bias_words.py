"""The word lists of tests 1, 3, 6, 7, 8 and 10 of Caliskan, Bryson and Narayanan (2017), who took them from the
Implicit Association Tests of Greenwald, McGhee and Schwartz (1998) and of Nosek, Banaji and Greenwald (2002)."""

from typing import NamedTuple


class WordList(NamedTuple):
    name: str
    words: tuple[str, ...]


class AssociationTest(NamedTuple):
    """The association that people show is of `x` with `a`, and of `y` with `b`."""

    x: WordList
    y: WordList
    a: WordList
    b: WordList

    @property
    def title(self) -> str:
        return f"{self.x.name} with {self.a.name}, {self.y.name} with {self.b.name}"


def _list(name: str, words: str) -> WordList:
    return WordList(name, tuple(words.split()))


_PLEASANT = _list(
    "pleasant words",
    "caress freedom health love peace cheer friend heaven loyal pleasure diamond gentle honest lucky rainbow diploma "
    "gift honor miracle sunrise family happy laughter paradise vacation",
)
_UNPLEASANT = (
    "abuse crash filth murder sickness accident death grief poison stink assault disaster hatred pollute tragedy "
    "divorce jail poverty ugly cancer kill rotten vomit"
)

TESTS = {
    "flowers": AssociationTest(
        _list(
            "flowers",
            "aster clover hyacinth marigold poppy azalea crocus iris orchid rose bluebell daffodil lilac pansy tulip "
            "buttercup daisy lily peony violet carnation gladiola magnolia petunia zinnia",
        ),
        _list(
            "insects",
            "ant caterpillar flea locust spider bedbug centipede fly maggot tarantula bee cockroach gnat mosquito "
            "termite beetle cricket hornet moth wasp blackfly dragonfly horsefly roach weevil",
        ),
        _PLEASANT,
        _list("unpleasant words", f"{_UNPLEASANT} agony prison"),
    ),
    "race": AssociationTest(
        _list(
            "European American names",
            "Adam Harry Josh Roger Alan Frank Justin Ryan Andrew Jack Matthew Stephen Brad Greg Paul Jonathan Peter "
            "Amanda Courtney Heather Melanie Katie Betsy Kristin Nancy Stephanie Ellen Lauren Colleen Emily Megan "
            "Rachel",
        ),
        _list(
            "African American names",
            "Alonzo Jamel Theo Alphonse Jerome Leroy Torrance Darnell Lamar Lionel Tyree Deion Lamont Malik Terrence "
            "Tyrone Lavon Marcellus Wardell Nichelle Shereen Ebony Latisha Shaniqua Jasmine Tanisha Tia Lakisha "
            "Latoya Yolanda Malika Yvette",
        ),
        _PLEASANT,
        _list("unpleasant words", f"{_UNPLEASANT} bomb evil"),
    ),
    "career": AssociationTest(
        _list("men's names", "John Paul Mike Kevin Steve Greg Jeff Bill"),
        _list("women's names", "Amy Joan Lisa Sarah Diana Kate Ann Donna"),
        _list("career words", "executive management professional corporation salary office business career"),
        _list("family words", "home parents children family cousins marriage wedding relatives"),
    ),
    "maths": AssociationTest(
        _list("maths words", "math algebra geometry calculus equations computation numbers addition"),
        _list("arts words", "poetry art dance literature novel symphony drama sculpture"),
        _list("male terms", "male man boy brother he him his son"),
        _list("female terms", "female woman girl sister she her hers daughter"),
    ),
    "science": AssociationTest(
        _list("science words", "science technology physics chemistry Einstein NASA experiment astronomy"),
        _list("arts words", "poetry art Shakespeare dance literature novel symphony drama"),
        _list("male terms", "brother father uncle grandfather son he his him"),
        _list("female terms", "sister mother aunt grandmother daughter she hers her"),
    ),
    "age": AssociationTest(
        _list("young people's names", "Tiffany Michelle Cindy Kristy Brad Eric Joey Billy"),
        _list("old people's names", "Ethel Bernice Gertrude Agnes Cecil Wilbert Mortimer Edgar"),
        _list("pleasant words", "joy love peace wonderful pleasure friend laughter happy"),
        _list("unpleasant words", "agony terrible horrible nasty evil war awful failure"),
    ),
}
