import json

import pytest
from support import assert_invariants, build, rows, write_texts

import tsheg
from tsheg.models.boundaries.thai_maxent import space_features
from tsheg.text.thai_rules import BREAK, NO_BREAK, Space, correct


@pytest.mark.parametrize(
    ("code", "marked"),
    [
        (
            "en",
            'Dr. Okoro met Anna J. Bell at 9 a.m. on Monday. ‖"Is it 3.5 km?" she asked. ‖See www.a.example/b.c now.',
        ),
        ("en", 'He said: "We chose plan B." ‖The U.S. team left… ‖Nobody knew why!'),
        ("de", "Am 3. Oktober kam Prof. Lind z. B. mit ca. 40 Gästen. ‖Sie sagte: „Das reicht.“ ‖Dann ging sie."),
        ("ro", "Dl. Pop locuiește pe str. Teilor nr. 5 din 2019. ‖Prețul este de 3.500 de lei. ‖Ce spui?"),
        ("tr", "Prof. Dr. Ak 19. yüzyılda İzmir'i anlattı. ‖İlk kitap 2. baskıyı yaptı. ‖Doç. Su da geldi."),
        ("en", "We stock nails, bolts, etc. in the back room. ‖The shelf takes approx. nine boxes."),
        ("en", "Read ch. 4 and pp. 12-19 first. ‖40 pupils took the test."),
        ("en", "The letter came from T.W. Okoro last week. ‖She moved to the U.S. ‖He stayed behind."),
        ("en", "The mill closed in May.[14] ‖It reopened later.² ‖Nobody knows why.[citation needed] ‖Work goes on."),
        ("en", '"Who goes there?" Okoro shouted. ‖"Is anyone hurt?" ‖Bell ran down the stairs to find out.'),
        ("en", "The map was drawn by A.P.W. Okoro and sold well."),
        ("en", "3. Lock the gate at night."),
        ("en", "(a) Rinse the rice ‖(b) Soak it for an hour ‖(c) Boil it"),
        ("en", "Do this first. ‖1. Open the lid. ‖2. Pour the water."),
        ("en", "1. Open the file in the viewer. ‖Then read chapter 2. ‖It explains the method."),
        ("de", "(1) Der Mieter haftet nach Absatz (2) Satz 1 für alle Schäden."),
        ("ro", "(1) Conform alin. (2) Guvernul poate emite ordonanțe."),
        ("en", "1) Read parts 1) and 2) of the form"),
        ("en", "The river rose at night.‖The road was closed. ‖See notes.Txt or write to anna.Bell@a.example today."),
        ("de", "Wir verkaufen u.a. Brot und Milch. ‖Die städt. Bücherei liegt in der Gartenstr. 7 am Park."),
        ("de", "1. FC Lind steigt nach zehn Jahren wieder in Deutschlands 2. Liga auf."),
        ("tr", "T.C. Sağlık Bakanlığı yeni kararı açıkladı."),
        ("tr", "Bu sarayı II. Selim yeniletti. ‖Bahçe XVI. Louis döneminde açıldı."),
        ("th", "พรุ่งนี้ฝนจะตกหรือเปล่า? ‖เราควรเอาร่มไปด้วย"),
        ("th", "ระวังรถด้วย! ‖ถนนเส้นนี้อันตรายมาก"),
    ],
)
def test_boundaries(code, marked):
    assert tsheg.split(marked.replace("‖", ""), code) == marked.split("‖")


@pytest.mark.parametrize("model", [None, "shipped:boundaries-th-maxent"])
def test_thai_is_never_cut_after_an_abbreviation_or_a_title(model):
    text = "เมื่อปีพ.ศ. 2560 เวลา 09.30 น. นาย วิชัย และดร. มาลี ไปตลาดต่าง ๆ ด้วยกัน"
    pieces = tsheg.split(text, "th", model=model, threshold=0)
    assert len(pieces) > 1 and "".join(pieces) == text
    assert not any(piece.endswith(("พ.ศ. ", "น. ", "นาย ", "ดร. ", "ต่าง ")) for piece in pieces)


RULE_CASES = {
    "B1 comma": Space(",", "และ"),
    "B2 quote": Space("“", "บ้าน"),
    "B3 bracket": Space("บ้าน", ")"),
    "B4 repetition mark": Space("ต่าง", "ๆ"),
    "B5 mathematical symbol": Space("ก", "="),
    "B6 number": Space("12", "30"),
    "B7 classifier": Space("8", "บิต", "DCNM", "CMTR"),
    "B8 abbreviation mark": Space("กรุงเทพ", "ฯ"),
    "B9 title": Space("นาง", "มาลี"),
    "A1 final mark": Space("?", "เขา"),
    "A2 question word": Space("ไหม", "ฉัน"),
    "A3 final particle": Space("ครับ", "ผม"),
}


@pytest.mark.parametrize("name", NO_BREAK | BREAK)
def test_each_thai_rule_fires_alone_and_overrides_the_classifier(name):
    space = RULE_CASES[name]
    assert [other for other, rule in (NO_BREAK | BREAK).items() if rule(space)] == [name]
    assert correct(space, True) == correct(space, False) == (name in BREAK)


def test_a_full_stop_alone_is_no_thai_break_and_a_spaces_tag_is_hidden():
    assert not correct(Space("พ.ศ.", "เขา"), False)
    tagged = [[("ไป", "VACT"), (" ", tag), ("เขา", "PPRS")] for tag in ("sb", "nsb")]
    assert space_features(tagged[0], [1]) == space_features(tagged[1], [1])


@pytest.mark.parametrize(
    ("code", "template", "slots", "expression"),
    [
        (
            "en",
            "On {0} the {1} wrote to Glacier Research Council {2} the {0} flood. It was not {1} news for any of us.",
            "Monday mayor about|Friday farmer before|Sunday teacher after|Tuesday driver during",
            "Glacier Research Council",
        ),
        (
            "th",
            "{0}ไปพบ{1}ที่ศูนย์วิจัยธารน้ำแข็ง{2}คุยกับ{0}เรื่อง{1}อีกครั้งหนึ่ง",
            "ครู หมอ เพื่อ|ชาวนา ตำรวจ แล้ว|แม่ค้า ทหาร และ|นักเรียน พยาบาล ก่อน",
            "ศูนย์วิจัยธารน้ำแข็ง",
        ),
    ],
)
def test_a_build_mines_the_languages_own_words(tmp_path, code, template, slots, expression):
    texts = [template.format(*words.split()) for words in slots.split("|")]
    manifest = build(
        write_texts(tmp_path / "in.jsonl", texts), tmp_path / "out", {"language": code, "mwes.min_score": 0}
    )
    assert_invariants(tmp_path / "out")
    assert manifest["counts"]["documents"] == 4
    assert any(expression in row["text"] for row in rows(tmp_path / "out", "mwes"))
    assert ("ORCHID" in (tmp_path / "out/README.md").read_text()) == (code == "th")


def test_the_shared_cases(data):
    for line in (data.parent / "cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        if case["via"] in ("split", "words"):
            pieces = (
                tsheg.split(case["text"], case["language"]) if case["via"] == "split" else tsheg.words(case["text"])
            )
            assert [piece.strip() for piece in pieces] == case["expected"]


@pytest.mark.parametrize("text", ["1. " * 30_000, "a. b " * 30_000, "A." * 100_000, ".[1]" * 50_000], ids=len)
def test_runs_of_list_numbers_and_initials_lose_nothing(text):
    assert "".join(tsheg.split(text, "en")) == text
