import random

import pytest
import support
from support import FOOTER, edit, rows, story

pytestmark = pytest.mark.usefixtures("small_batches")


def outcome(tmp_path, texts):
    """The kept texts by id, and each rejected id's reason and original."""
    kept, rejected = support.outcome(tmp_path, texts)
    documents = rows(tmp_path / "out", "documents")
    ids = {row["doc_id"]: int(row["source_id"]) for row in documents}
    rejected = [row for row in rejected if row["unit"] == "document"]
    return kept, {int(row["source_id"]): (row["reason"], ids.get(row["duplicate_of"])) for row in rejected}


def test_copies_name_the_fullest_version(tmp_path):
    edited = edit(story(0), 0.02)
    others = [story(seed) for seed in range(1, 30)]
    kept, rejected = outcome(tmp_path, [edited, *others, story(0) + " ཆར་པ་བབས་སོང་།", edited.replace("ང་།", "ང༌།")])
    assert kept.keys() == set(range(1, 31))
    assert rejected == {0: ("near_duplicate", 30), 31: ("near_duplicate", 30)}


def test_a_story_crawled_many_times_survives_once_and_whole(tmp_path):
    kept, rejected = outcome(tmp_path, [story(0)] * 100 + [edit(story(0), 0.01, seed) for seed in range(100)])
    assert len(kept) == 1 and next(iter(kept.values())).count("\n") == 2
    assert {original for _, original in rejected.values()} == kept.keys()


def test_texts_that_only_share_a_footer_or_a_template_all_stay(tmp_path):
    footer = story(99, 12)
    stubs = [f"{name}ནི་{story(7, 1, 2)}" for name in ("ཀ་ལི་", "ཅོ་ནེ་")]
    kept, _ = outcome(tmp_path, [f"{story(seed, 1, 4)}\n{footer}" for seed in range(3)] + stubs)
    assert len(kept) == 5


def test_a_chain_of_copies_never_names_a_dropped_or_distant_text(tmp_path):
    paragraphs = story(0, 60, 1).split("\n")
    kept, rejected = outcome(tmp_path, ["\n".join(paragraphs[: 60 - 7 * step]) for step in range(5)])
    assert 0 in kept and rejected[1] == ("near_duplicate", 0) and len(kept) > 1
    assert all(step - original <= 2 for step, (_, original) in rejected.items())


def test_a_long_chain_of_copies_is_settled_to_its_end(tmp_path):
    paragraphs = story(0, 300, 1).split("\n")
    lengths = [round(300 * 0.78**step) for step in range(12)]
    kept, rejected = outcome(tmp_path, ["\n".join(paragraphs[:length]) for length in lengths])
    assert kept.keys() == set(range(0, 12, 2))
    assert rejected == {step: ("near_duplicate", step - 1) for step in range(1, 12, 2)}


def test_a_notice_leaves_every_document_and_a_footer_of_prose_all_but_one(tmp_path):
    long_footer = story(98, 1, 30)
    texts = [f"{story(seed)}\n{FOOTER}" for seed in range(12)]
    texts += [f"{story(seed, 1, 6)}\n{long_footer}" for seed in range(20, 30)] + [f"{story(30, 1)}\n{long_footer}"]
    # Nothing but a footer; and a story that is here under two footers.
    kept, rejected = outcome(tmp_path, [*texts, FOOTER, f"{story(20, 1, 6)}\n{FOOTER}"])
    assert (kept[0], kept[13], kept[22]) == (story(0), story(21, 1, 6), texts[22])
    assert rejected == {23: ("boilerplate", None), 24: ("duplicate", 12)}
    removed = [row["text"] for row in rows(tmp_path / "out", "rejected") if row["unit"] == "paragraph"]
    assert sorted(removed) == sorted([FOOTER] * 12 + [long_footer] * 10)


def test_the_survivor_does_not_depend_on_the_order(tmp_path):
    texts = [edit(story(seed % 5), 0.01, seed) for seed in range(20)]
    first, _ = outcome(tmp_path / "a", texts)
    second, _ = outcome(tmp_path / "b", random.Random(0).sample(texts, len(texts)))
    assert len(first) == 5 and set(first.values()) == set(second.values())


def test_a_brief_under_many_bylines_is_not_lost_as_boilerplate(tmp_path):
    brief = story(0, 1, 2)
    kept, _ = outcome(tmp_path, [f"{story(seed, 1, 1)[:24]}\n{brief}" for seed in range(1, 13)])
    assert any(text.endswith(brief) for text in kept.values())


def test_a_long_header_is_removed_even_from_briefs_that_are_shorter(tmp_path):
    header = story(0, 1)
    kept, _ = outcome(tmp_path, [header, *(f"{header}\n{story(seed, 1, 4)}" for seed in range(1, 13))])
    assert kept == {0: header} | {seed: story(seed, 1, 4) for seed in range(1, 13)}


def test_a_page_of_only_boilerplate_is_rejected_in_a_batch_where_no_other_has_it(tmp_path):
    texts = [f"{story(seed)}\n{FOOTER}" for seed in range(10)] + [story(seed) for seed in range(10, 30)]
    _, rejected = outcome(tmp_path, [*texts, FOOTER])
    assert rejected == {30: ("boilerplate", None)}
