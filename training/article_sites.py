"""Invented pages of small, plain sites. The labelled pages are all large, and none is verse or a bare list of links."""

import random

_MENUS = ["nav", 'div class="nav"', 'div id="menu"', "header", 'div class="top"', "div"]
_FOOTERS = [
    'div class="bottom"',
    "div",
    "footer",
    'div class="footer"',
    'div id="foot"',
    'div class="copyright"',
    'div id="footer"',
]
_BODIES = ["article", "main", "div", "div", "section", 'div class="content"', 'div class="box"', 'div id="zoom"', ""]
_LINES = [*["<p>{}</p>"] * 6, "<div>{}</div>", "{}<br>", "{}<br><br>", "<div><p>{}</p></div>", "<section>{}</section>"]


def _inside(tag: str, markup: str) -> str:
    return f"<{tag}>{markup}</{tag.split()[0]}>" if tag else markup


class _Site:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.article: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def words(self, fewest: int, most: int) -> str:
        """Each takes five characters. The scorer sees only their length."""
        return " ".join(f"{self.random.randrange(16**4):04x}" for _ in range(self.random.randint(fewest, most)))

    def authored(self, fewest: int, most: int) -> str:
        self.article.append(self.words(fewest, most))
        return self.article[-1]

    def links(self, count: int, fewest: int, most: int, after: str = "") -> str:
        item = self.random.choice(["li", "li", "div", "p", "tr><td"])
        links = (
            f'<{item}><a href="/{at}">{self.words(fewest, most)}</a> {after}</{item.split("<")[-1]}>'
            for at in range(count)
        )
        return _inside({"li": "ul", "tr><td": "table"}.get(item, "div"), "".join(links))

    def menu(self) -> str:
        count = self.random.randint(1, 14)
        in_a_line = " ".join(f'<a href="/">{self.words(1, 4)}</a>' for _ in range(count))
        return _inside(self.random.choice(_MENUS), in_a_line if self.chance(0.5) else self.links(count, 1, 4))

    def headlines(self, fewest: int, most: int) -> str:
        count, date = self.random.randint(fewest, most), self.words(0, 3)
        if self.chance(0.15):
            return _inside("div", "".join(f'<a href="/{at}">{self.words(7, 26)}</a> {date}<br>' for at in range(count)))
        return self.links(count, 7, 26, self.random.choice(["", "", "</td><td>"]) + date)

    def teasers(self, fewest: int, most: int) -> str:
        headline, card = (
            self.random.choice(["h1", "h2", "h3", "div", "p"]),
            self.random.choice(["li", "div", "article"]),
        )
        picture, has_date, reads_more = self.random.choice(["", "<img>"]), self.chance(0.5), self.chance(0.25)
        cards, longest = "", self.random.choice([30, 70])
        for at in range(self.random.randint(fewest, most)):
            link = f'<a href="/{at}">{self.words(*((1, 3) if reads_more else (7, 26)))}</a>'
            top, end = (_inside("h2", self.words(7, 26)), link) if reads_more else (_inside(headline, link), "")
            date = _inside("div", self.words(2, 3)) if has_date else ""
            cards += _inside(card, picture + top + date + _inside("p", self.words(15, longest)) + end)
        return _inside("div", cards)

    def index(self) -> str:
        """A front page may lead with a teaser or two, and any index may end in the numbers of its pages."""
        pages = _inside("div", " ".join(f'<a href="/{at}">{at}</a>' for at in range(self.random.randint(0, 9))))
        if self.chance(0.4):
            return self.teasers(6, 25) + pages
        sections = self.random.choice([1, 1, 2, 4, 8])
        top = self.teasers(1, 2) if sections > 1 and self.chance(0.5) else ""
        label = self.random.choice(["h3", "div"])
        if sections == 1:
            return self.headlines(10, 30) + pages
        return top + "".join(
            _inside("div", _inside(label, self.words(1, 4)) + self.headlines(5, 12)) for _ in range(sections)
        )

    def prose(self, line: str) -> str:
        markup, longest = "", self.random.choice([30, 60, 150])
        for _ in range(self.random.choice([1, 1, 2, 3, 5, 12])):
            markup += line.format(self.authored(12, longest))
            if self.chance(0.2):
                markup += self.insert()
        return markup

    def insert(self) -> str:
        """A subheading with its paragraph, a list or a table."""
        count, longest = self.random.randint(2, 6), self.random.choice([5, 15, 40])
        if self.chance(0.25):
            # A paragraph that is largely a link, or a picture with its caption.
            linked = f'{self.authored(3, 20)} <a href="/">{self.authored(8, 40)}</a> {self.authored(0, 20)}'
            return (
                _inside("p", linked) if self.chance(0.7) else _inside("p", "<img>") + _inside("p", self.authored(6, 30))
            )
        if self.chance(0.3):
            return _inside("h3", self.authored(2, 9)) + _inside("p", self.authored(12, 60))
        if self.chance(0.6):
            items = _inside("ul", "".join(_inside("li", self.authored(2, longest)) for _ in range(count)))
            return _inside("table", _inside("td", items)) if self.chance(0.2) else items
        rows = (
            _inside("tr", "".join(_inside("td", self.authored(1, longest)) for _ in range(2))) for _ in range(count)
        )
        return _inside("table", "".join(rows))

    def verse(self, line: str) -> str:
        refrain, markup = self.words(4, 12), ""
        for _ in range(self.random.randint(2, 12)):
            markup += "".join(line.format(self.authored(5, 14)) for _ in range(self.random.randint(1, 4)))
            markup += line.format(refrain)
            self.article.append(refrain)
        return markup

    def body(self) -> str:
        line, box = self.random.choice(_LINES), self.random.choice(_BODIES)
        if self.chance(0.15):
            return _inside(box, self.verse(line))
        if self.chance(0.15):
            return _inside(box, line.format(self.authored(8, 40)))
        if self.chance(0.03):
            count = self.random.choice([5, 10, 30, 100, 300, 900])
            return "".join(f"<div>{self.authored(8, 40)}" for _ in range(count)) + "</div>" * count
        lead = (
            _inside(self.random.choice(["p", 'p class="lead"', 'div class="excerpt"']), self.authored(12, 50))
            if self.chance(0.2)
            else ""
        )
        parts = [_inside(box, self.prose(line))]
        for _ in range(self.random.choice([0, 0, 0, 1, 2])):
            related = _inside('div class="related"', self.headlines(1, 5))
            parts.append(
                self.random.choice(["", _inside('div class="ad"', self.words(1, 6)), self.links(1, 2, 9), related])
            )
            parts.append(_inside(self.random.choice([box, 'div class="part"']), self.prose(line)))
        return lead + "".join(parts)

    def page(self, is_listing: bool) -> str:
        title = self.words(2, 5) if is_listing else self.words(*self.random.choice([(2, 8), (8, 28), (8, 28)]))
        main = (
            _inside(self.random.choice(["h1", "h1", "h2", "div"]), title)
            if self.chance(0.4 if is_listing else 0.85)
            else ""
        )
        if is_listing:
            main += self.index()
        else:
            main += _inside('div class="info"', self.words(3, 12)) if main and self.chance(0.3) else ""
            main += self.body()
        if not is_listing and self.chance(0.25):
            others = _inside(
                self.random.choice(['div class="related"', 'div class="sidebar"', "div"]), self.teasers(3, 12)
            )
            main = _inside(self.random.choice(["div", "article"]), main) + others
        columns = [main, self.headlines(3, 30)] if self.chance(0.45) else [main]
        self.random.shuffle(columns)
        if self.chance(0.15):
            main = _inside("table", "".join(_inside("td", column) for column in columns))
        else:
            main = "".join(_inside(self.random.choice(["div", ""]), column) for column in columns)
        notice = _inside(self.random.choice(["p", ""]), self.words(3, 45))
        footer = _inside(self.random.choice(_FOOTERS), notice) if self.chance(0.75) else ""
        main = _inside("div", main) if footer.startswith("<div>") or self.chance(0.5) else main
        return (
            f"<html><title>{title} - {self.words(1, 3)}</title>{self.menu() if self.chance(0.85) else ''}{main}{footer}"
        )


def invented_page(seed: int) -> dict:
    site, is_listing = _Site(seed), seed % 3 == 0
    html = site.page(is_listing)
    return {"html": html, "kind": "listing" if is_listing else "article", "article": "\n".join(site.article)}
