import csv
import json
from pathlib import Path

import pytest

from staticlookup import InputError
from staticlookup.analysis import File, divergent_association, fluency

pytestmark = pytest.mark.usefixtures("in_folder")

LISTS = [
    ["cat", "dog", "horse", "cow", "pig", "sheep", "goat"],
    ["arm", "cloud", "justice", "violin", "sand", "tax", "moth"],
    ["river", "spoon", "anger", "planet", "sock", "jury", "yeast"],
    ["door", "tiger", "poem", "acid", "rain", "clock", "nurse"],
]
SEVEN = range(1, 8)
OWN = {
    "StartDate": ("Start Date", "2024-01-05 10:00:00"),
    "EndDate": ("End Date", "2024-01-05 10:03:00"),
    "Status": ("Response Type", "IP Address"),
    "Progress": ("Progress", "100"),
    "Finished": ("Finished", "True"),
    "ResponseId": ("Response ID", "R_{}x"),
    "DistributionChannel": ("Distribution Channel", "anonymous"),
    "UserLanguage": ("User Language", "EN"),
}


def rows(*before, after=(), answers=list):
    return [[*(cell.format(i) for cell in before), *answers(words), *after] for i, words in enumerate(LISTS)]


def qualtrics(headings, import_ids=True, **options):
    top = [[*OWN, *headings], [*(text for text, _ in OWN.values()), *(f"Enter words - {each}" for each in headings)]]
    ids = [[json.dumps({"ImportId": name}) for name in top[0]]] * import_ids
    return top + ids + rows(*(value for _, value in OWN.values()), **options)


def jspsych(pages):
    trials = [["rt", "stimulus", "response", "trial_type", "trial_index", "subject_id"]]
    for i, words in enumerate(LISTS):
        trials.append([900, "<p>Welcome</p>", "j", "html-keyboard-response", 0, f"s{i}"])
        trials += [[5000, "", json.dumps(page), "survey-text", 1, f"s{i}"] for page in pages(words)]
    return trials


Q1 = [f"Q1_{n}" for n in SEVEN]
ORDINALS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh"]
MONKEY = ["Respondent ID", "Collector ID", "Start Date", "End Date", "IP Address"]
EXPORTS = {
    "Qualtrics": qualtrics(Q1),
    "Qualtrics, two header rows": qualtrics(Q1, import_ids=False),
    "Qualtrics, more questions": qualtrics([*Q1, "Q2", "Q3"], after=["female", "fun"]),
    "Qualtrics, one box": qualtrics(["Q1"], answers=lambda words: ["\n".join(words)]),
    "Qualtrics, a preview": [*qualtrics(Q1), ["2024-01-05", "", "Survey Preview", 100, "", "R_9", "", "", *"abcdefg"]],
    "SurveyMonkey": [
        [*MONKEY, "Your job?", "Enter seven words"],
        [*[""] * 5, "Open-Ended Response", *SEVEN],
        *rows("11{}", "42", "01/05/2024", "01/05/2024", "", "nurse"),
    ],
    "Google Forms": [
        ["Timestamp", "Do you agree?", *(f"Please enter word {n} here" for n in SEVEN)],
        *rows("2024/01/05 10:00:00 AM GMT", "Yes"),
    ],
    "ordinals": [["Timestamp", "Mood", *(f"{each} word" for each in ORDINALS)], *rows("1/5/2024 10:0{}", "happy")],
    "Prolific": [["Submission id", "Participant id", "Status", "Sex", *Q1], *rows("5f{}", "6a{}", "APPROVED", "Male")],
    "Mechanical Turk": [["HITId", "WorkerId", "Title", *(f"Answer.a{n}" for n in SEVEN)], *rows("3X", "A{}", "Words")],
    "labels": [["Participant", "Condition", "Status", "Site", *Q1], *rows("p{}", "control", "complete", "north")],
    "jsPsych": jspsych(lambda words: [{"Q0": "nurse", "Q1": "left"}, {f"Q{i}": w for i, w in enumerate(words)}]),
    "jsPsych, a page to a word": jspsych(lambda words: [{"job": "nurse"}, *({"Q0": word} for word in words)]),
}
DOUBTFUL = {
    "two questions": [["id", *Q1, *(f"Q2_{n}" for n in SEVEN)], *rows("p{}", after=LISTS[0])],
    "unnumbered": [["Participant", "Site", *"ABCDEFG"], *rows("p{}", "north")],
    "no header": rows("p{}", "control"),
    "a label among the questions": [["id", *(f"Q{n}" for n in range(1, 9))], *rows("p{}", "yes")],
}


def write(table):
    with Path("l.csv").open("w", newline="") as file:
        csv.writer(file).writerows(table)
    return "l.csv"


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_the_answers_alone(english, name):
    assert [each.words for each in divergent_association(write(EXPORTS[name]), table=english).lists] == LISTS
    assert [each.responses for each in fluency("l.csv", table=english).lists] == [7] * 4


def test_what_was_passed_over_is_said(english):
    result = divergent_association(write(EXPORTS["Qualtrics"]), table=english)
    assert [each.name for each in result.lists] == ["R_0x", "R_1x", "R_2x", "R_3x"]
    assert "line 3 was read as more of the header" in result.notes[1]
    assert "the responses from 7 columns, column 9 ('Q1_1') to column 15 ('Q1_7')" in result.notes[3]


@pytest.mark.parametrize("name", DOUBTFUL)
def test_where_labels_could_be_answers_the_user_must_choose(english, name):
    with pytest.raises(InputError, match="name the columns of responses with --word-column"):
        divergent_association(write(DOUBTFUL[name]), table=english)
    chosen = File("l.csv", word_column="Q1_1:Q1_7" if name == "two questions" else "3,4:9")
    assert [each.words for each in divergent_association(chosen, table=english).lists] == LISTS


def test_numbered_answers_go_by_their_numbers(english):
    table = [["id", *Q1[::-1]], *rows("p{}", answers=reversed)]
    assert [each.words for each in divergent_association(write(table), table=english).lists] == LISTS
