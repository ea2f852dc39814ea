"""`tsheg.extract`: the whole article of a page, and nothing of the site."""

import gzip
import json
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import page, story

import tsheg

A, B, C, D = story(1, paragraphs=4, sentences=2).split("\n")
SHORT = ["ལས་རིམ་དང་པོ།", "ཆུ་ཚོད་བརྒྱད་པར་འཛོམས།", "ཉིན་གུང་ཁ་ལག་ཟ།"]
MENU = "<ul>" + "".join(f'<li><a href="/{number}">ལེ་ཚན་{number}</a></li>' for number in range(8)) + "</ul>"
NOTICE = "དྲ་ཚིགས་འདིའི་པར་དབང་ཉར་ཡོད།"
TITLE = "ཟམ་པ་གསར་པ་ཞིག་ལེགས་གྲུབ་བྱུང་བ།"


def site(body, head=f"<title>{TITLE} - གསར་ཁང་།</title>"):
    menu, footer = f'<div class="nav">{MENU}</div>', f'<div class="footer"><p>{NOTICE}</p></div>'
    return f"<!doctype html><html><head>{head}</head><body>{menu}<h1>{TITLE}</h1>{body}{footer}</body></html>"


def paragraphs(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def lines(body):
    article = tsheg.extract(site(body))
    assert not article.is_listing
    return article.text.split("\n")


def teasers(count, summary=""):
    headlines = story(7, paragraphs=count, sentences=1).split("\n")
    return "".join(
        f'<li><a href="/{at}.html">{text}</a> <span>2021-03-04</span>{summary}</li>'
        for at, text in enumerate(headlines)
    )


ITEMS = "<ul>" + "".join(f"<li>{text}</li>" for text in SHORT) + "</ul>"
ADVERT = '<div class="ad"><a href="/shop">ཉོ་རོགས།</a></div>'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<div>{paragraphs(A, B)}</div>{ADVERT}<div>{paragraphs(C, D)}</div>", [A, B, C, D]),
        (f"<article>{paragraphs(A, B)}</article><article>{paragraphs(C, D)}</article>", [A, B, C, D]),
        (f'<p class="lead">{A}</p><div class="entry-content">{paragraphs(B, C, D)}</div>', [A, B, C, D]),
        (f'<div class="TRS_Editor"><p>{A}</p><h3>{SHORT[0]}</h3>{ITEMS}<p>{B}</p></div>', [A, SHORT[0], *SHORT, B]),
        (f'<div id="zoom">{paragraphs(A, B)}{ITEMS}</div>', [A, B, *SHORT]),
        (f"<div><p>{A}</p><table><tr><td>{ITEMS}</td></tr></table><p>{B}</p></div>", [A, *SHORT, B]),
        (
            f"<div><p>{A}</p><table><tr><td>ཀ<br>ཁ</td></tr><tr><td>ག</td><td>ང</td></tr></table><p>{B}</p></div>",
            [A, "ཀ", "ཁ", "ག ང", B],
        ),
        (f"<table><tr><td>{MENU}</td><td>{A}<br>{B}<br><br>{C}</td></tr></table>", [A, B, C]),
        (f"<pre>{A}\n{B}\n\n{C}</pre>", [A, B, C]),
        (f'<div style="white-space: pre-wrap">{A}\n{B}</div>', [A, B]),
        (f'<div><span style="display:block">{A}</span><span style="display:block">{B}</span></div>', [A, B]),
        (f"<div><p>{A}</p><p>{B[:9]}<audio src=a.mp3 controls/>{B[9:]}</p><xml id='a' /><p>{C}</p></div>", [A, B, C]),
        (f"""<div><p>{A}</p><script>write("<script src=a.js />"); leak()</script><p>{B}</p></div>""", [A, B]),
        (f'<div><p>{A}</p><p>{B[:9]}<img style="display:block">{B[9:]}</p></div>', [A, B]),
        (f'<div><p>{A}</p><div>{B[:9]}<div style="display:inline-block">{B[9:20]}</div>{B[20:]}</div></div>', [A, B]),
        (f"<div><p>{A}</p><p>ཀ་ཁ་\n<br>ག་ང་\n<br>{B}</p></div>", [A, "ཀ་ཁ་", "ག་ང་", B]),
        (f'<div><p>{A}</p><p><a href="/x">{paragraphs(B + C, C + D, D + B)}</div>', [A, B + C, C + D, D + B]),
        (f'<div class="post-excerpt">{A}</div><div class="entry-content">{paragraphs(B, C, D)}</div>', [A, B, C, D]),
        (f"<section>{A}</section><section>{B}</section>", [A, B]),
        (f'<div><p>{A}</p><div class="rest" style="display:none">{paragraphs(B, C)}</div></div>', [A, B, C]),
        (
            f'<div><script src="a.js"/><p>{A}</p><iframe src="b"/><p>{B}</p><video src="c"/><p>{C}{D}</p></div>',
            [A, B, C + D],
        ),
        (f"<div><p>{A}</p></body></html><p>{B}</p></div>", [A, B]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_every_part_of_the_article_is_kept(body, expected):
    assert lines(body) == expected


@pytest.mark.parametrize(
    "tag",
    [
        *["time", "cite", "q", "small", "mark", "abbr", "font", "u", "sup", "button", "my-word"],
        'span class="author"',
        'a href="/" class="share"',
    ],
)
@pytest.mark.parametrize("block", ["p", "div"])
def test_an_inline_tag_neither_cuts_a_sentence_nor_loses_its_words(tag, block):
    marked = f"{B[:20]}<{tag}>{B[20:40]}</{tag.split()[0]}><wbr>{B[40:]}"
    assert lines(f"<div><p>{A}</p><{block}>{marked}</{block}><p>{C}</p></div>") == [A, B, C]


def test_what_a_reader_does_not_see_stays_out_of_a_sentence():
    unseen = '<span style="display: none">x7</span><!-- c --><script>a()</script>'
    unseen += '<span class="sr-only">opens a tab</span><i style="visibility:hidden">x</i>'
    unseen += "<noscript>on</noscript><svg><text>s</text></svg>"
    assert lines(paragraphs(A[:20] + unseen + A[20:], B.replace("་", "་\n  ", 1))) == [A, B]


@pytest.mark.parametrize("count", [300, 2000])
def test_unclosed_tags_and_deep_nesting_lose_nothing(count):
    texts = story(2, paragraphs=count, sentences=2).split("\n")
    assert lines("<div>" + "".join(f"<b>{text}<br>" for text in texts) + "</div>")[:count] == texts
    assert lines("".join(f"<div>{text}" for text in texts) + "</div>" * count)[:count] == texts
    assert lines("<div>" * count + f"<p>{A[:9]}<i>{A[9:]}</i><script>a()</script></p><p>{B}</p>" + "</div>" * count)[
        :2
    ] == [A, B]


@pytest.mark.parametrize("line", ["<p>{}</p>", "<div>{}</div>", "{}<br>"])
def test_a_refrain_is_kept_each_time(line):
    verses = [text for verse in story(3, paragraphs=8, sentences=1).split("\n") for text in (verse, SHORT[1])]
    assert lines("<div>" + "".join(map(line.format, verses)) + "</div>") == verses


def test_comments_and_other_stories_are_left_out():
    comments = "".join(f'<div class="comment"><b>ཀ</b><p>{story(seed, 1, 4)}</p></div>' for seed in range(20, 26))
    rest = f'<div class="related"><ul>{teasers(6)}</ul></div><div id="comments">{comments}</div>'
    assert lines(f"<div>{paragraphs(A, B, C)}</div>{rest}") == [A, B, C]


def test_a_brief_among_many_links_is_an_article():
    assert lines(f"<div><p>{A}</p></div><div><ul>{teasers(30)}</ul></div>") == [A]


@pytest.mark.parametrize("summary", ["", f"<p>{A[:120]}…</p>"], ids=["links", "teasers"])
def test_an_index_is_a_listing(summary):
    assert tsheg.extract(site(f"<ul>{teasers(20, summary)}</ul>").replace(TITLE, "གསར་འགྱུར།")).is_listing


@pytest.mark.parametrize(
    "text",
    [
        "The river rose in the night, and by morning it had covered the road to the school",
        "Der Fluss stieg in der Nacht, und am Morgen war die Straße zur Schule nicht mehr zu sehen",
        "Râul a crescut în timpul nopții, iar dimineața drumul spre școală era acoperit de apă",
        "Nehir gece boyunca yükseldi ve sabah okula giden yol su altında kaldı",
        "เมื่อวานนี้ฝนตกหนักมากจนน้ำท่วมถนนหน้าโรงเรียน วันนี้เราจึงต้องเดินไปตลาด",
    ],
)
def test_other_languages(text):
    texts = [f"{text} {number}" for number in range(4)]
    assert lines(f"<div>{paragraphs(*texts)}</div>") == texts


TAGS = [
    "<p>",
    "</p>",
    "<div>",
    "</div>",
    "<b>",
    "</b>",
    "<br>",
    "<li>",
    "<a href=x>",
    "</a>",
    "<h2>",
    "<span>",
    "<pre>",
]


@given(st.lists(st.sampled_from([*TAGS, "<table>", "<td>", "<tr>", "</table>", "", ""]), max_size=40))
def test_each_word_of_tag_soup_is_in_one_block(tags):
    soup = "<body>" + "".join(f"{tag} w{number} " for number, tag in enumerate(tags))
    words = [f"w{number}" for number in range(len(tags))]
    everything = tsheg.extract(soup, keep="body").text
    assert sorted(everything.split()) == sorted(words)
    assert set(tsheg.extract(soup).text.splitlines()) <= set(everything.splitlines())


@pytest.mark.parametrize(
    ("head", "byline", "date"),
    [
        ('<meta property="article:published_time" content="2021-03-04T10:00:00Z">', "2020-01-01", "2021-03-04"),
        (
            '<script type="application/ld+json">{"@type": "NewsArticle", "datePublished": "2021-03-04"}</script>',
            "",
            "2021-03-04",
        ),
        ("", '<time datetime="2021-03-04">ཁ་སང་།</time>', "2021-03-04"),
        ("", "2021年3月4日 08:15", "2021-03-04"),
        ("", "སྤྱི་ལོ་༢༠༢༡ ཟླ་བ་༣ ཚེས་༤", "2021-03-04"),
        ("", "March 4, 2021", "2021-03-04"),
        ('<meta name="publishdate" content="2021-03-04">', "", "2021-03-04"),
        ('<meta property="article:modified_time" content="2023-05-09">', "2021/3/4", "2021-03-04"),
        ("", "༢༠༢༡ལོའི་ཟླ་གསུམ་པའི་ཚེས་༤", "2021-03-04"),
        ("", "ཟླ་གསུམ་པ། ༠༤, ༢༠༢༡", "2021-03-04"),
        ("", "03/25/2021", "2021-03-25"),
        ("", "ཀློག་གྲངས། 2015 མཆན། 3 དགའ་པོ། 12", None),
        ("", "4 NİSAN 2021", "2021-04-04"),
        ("", "4 Mart 2021", "2021-03-04"),
        ("", "4 martie 2021", "2021-03-04"),
        ("", "4 มี.ค. 2564", "2021-03-04"),
        ("", "2021-13-45", None),
    ],
)
def test_title_date_and_url(head, byline, date):
    head += f'<title>{TITLE}_གསར་ཁང་།</title><link rel="canonical" href="https://a.example/1">'
    article = tsheg.extract(site(f'<div class="info">{byline}</div><div>{paragraphs(A, B)}</div>', head))
    assert (article.title, article.date, article.url, article.text) == (TITLE, date, "https://a.example/1", f"{A}\n{B}")


def test_a_title_that_the_page_does_not_show_loses_the_sites_name():
    article = tsheg.extract(f"<html><title>ས་གནས། | {TITLE}</title>{paragraphs(A, B)}")
    assert (article.title, article.text) == (TITLE, f"{A}\n{B}")


def test_the_title_does_not_take_a_paragraph_with_it():
    assert tsheg.extract(f"<html><title>{A}</title><p>{A}</p>").text == A
    assert tsheg.extract(f"<html><title>{TITLE}</title><h1>{TITLE}<br>{A}<br>{B}{C}{D}").text.endswith(
        f"{A}\n{B}{C}{D}"
    )


def test_selectors():
    html = site(
        f'<div id="a"><p>{A}<span class="x">[1]</span></p><p class="x">{B}</p></div><div>{paragraphs(C, D)}</div>'
    )
    assert tsheg.extract(html, keep="#a, .footer", drop=".x").text == f"{A}\n{NOTICE}"
    assert tsheg.extract(html, keep="#missing", drop=".x").text == f"{A}\n{C}\n{D}"
    with pytest.raises(tsheg.TshegError, match="drop"):
        tsheg.extract(html, drop="p >")


def test_bytes_fragments_and_empty_pages():
    assert tsheg.extract(page(A, "gb2312").encode("gb18030")).text == A
    assert tsheg.extract(f"<p>{A}</p><a href='/'>{B}</a>").text == f"{A}\n{B}"
    assert [tsheg.extract(html).text for html in ("", "<html>", "<html><frameset></frameset>")] == [""] * 3
    assert tsheg.extract(page(f"{A}\ud800{B}")).text.startswith(A)
    with pytest.raises(tsheg.TshegError, match="NoneType"):
        tsheg.extract(None)


def test_real_pages(data):
    assert tsheg.extract(gzip.decompress((data / "crawls/vot_front_page.html.gz").read_bytes())).is_listing
    verse = tsheg.extract(gzip.decompress((data / "crawls/lotsawa_refrains.html.gz").read_bytes()))
    assert len(verse.text.split("\n")) >= 36 and not verse.is_listing
    with lzma.open(data / "pages/chinese_layouts.jsonl.xz") as file:
        articles = [tsheg.extract(json.loads(line)["html"]) for line in file]
    assert all(len(article.text) > 500 and article.title and not article.is_listing for article in articles)


def test_a_book_keeps_all_but_its_links():
    verses = [f"ཚིག་རྐང་{number}" for number in range(25_000)]
    assert lines(paragraphs(*verses)) == [TITLE, *verses, NOTICE]


def test_styles_nested_to_the_parsers_limit():
    assert lines('<span style="display: block">' * 600 + paragraphs(A, B) + "</span>" * 600)[:2] == [A, B]


def test_controls_do_not_end_a_line():
    assert lines(f"<div><p>{A}</p><p>{B}\x0c{C}&#11;{D}\x01</p></div>") == [A, f"{B} {C} {D}"]


def test_a_photo_story_keeps_its_captions():
    captions = story(5, paragraphs=7, sentences=2).split("\n")
    figures = "".join(
        f'<figure><a href="{at}.jpg"><img><figcaption>{text}</figcaption></a></figure>'
        for at, text in enumerate(captions)
    )
    assert lines(f'<div><p>{A}</p><div class="gallery">{figures}</div></div>') == [A, *captions]


def test_an_index_whose_only_prose_is_its_footer_is_a_listing():
    assert tsheg.extract(f"<html><title>ཀ</title>{MENU}<ul>{teasers(30)}</ul><div>{A}</div>").is_listing


@pytest.mark.parametrize(
    ("head", "top"),
    [
        ("<title>གསར་ཁང་།</title>", "<div>གསར་ཁང་།</div>"),
        (f"<title>{TITLE} | {NOTICE * 3}</title>", f'<h1 class="site-title">{NOTICE * 3}</h1>'),
    ],
)
def test_the_sites_name_is_not_the_title(head, top):
    article = tsheg.extract(f"<html>{head}{top}{MENU}<article><h1>{TITLE}</h1>{paragraphs(A, B)}</article>")
    assert (article.title, article.text) == (TITLE, f"{A}\n{B}")


def test_a_label_in_an_h1_does_not_replace_the_title_for_sharing():
    head = f'<meta property="og:title" content="{TITLE} - ཀ">'
    assert tsheg.extract(f"<html>{head}<h1>གསར་འགྱུར།</h1>{paragraphs(A, B)}").title == f"{TITLE} - ཀ"


def test_the_date_in_the_address_beats_that_of_an_event():
    head = '<link rel="canonical" href="https://a.example/2021/03/04/bridge">'
    assert tsheg.extract(site(f"<div><p>2008-05-12</p>{paragraphs(A, B)}</div>", head)).date == "2021-03-04"


SIDEBAR = f'<div class="side">{MENU * 4}</div>'


@pytest.mark.parametrize("hiding", ['style="display:none"', "hidden", 'style="visibility: hidden"'])
def test_a_hidden_mass_of_keywords_does_not_replace_the_article(hiding):
    keywords = story(3, paragraphs=400).replace("\n", " ")
    assert lines(f"<div>{paragraphs(A, B)}</div>{SIDEBAR}<div {hiding}>{keywords}</div>") == [A, B]


@pytest.mark.parametrize("box", ["<div hidden>{}</div>", "<noscript>{}</noscript>"])
def test_a_long_article_that_is_hidden_until_a_script_runs_is_kept(box):
    article = story(4, paragraphs=200).split("\n")
    assert set(article) <= set(lines(f"<p>{A}</p>{SIDEBAR}" + box.format(paragraphs(*article))))
