"""trafilatura against resiliparse, on real articles set into five kinds of page.

python benchmarks/extraction.py
"""

import html
import random
import time
from collections.abc import Callable

import trafilatura
from resiliparse.extract.html2text import extract_plain_text
from shared_data import news, print_table

from tsheg.formats.html import extract_article
from tsheg.text.tibetan import normalise

LAYOUTS = {
    "semantic": "<header><nav><ul>{menu}</ul></nav></header><main><article><h1>{title}</h1>{p}</article></main>"
    "<aside><ul>{links}</ul></aside><footer><p>{footer}</p></footer>",
    "blog": '<div class="menu"><ul>{menu}</ul></div><div class="post"><h1>{title}</h1><div class="entry-content">{p}'
    '</div><div class="related"><ul>{links}</ul></div></div><div id="comments"><p>{comment}</p></div>'
    '<div class="footer">{footer}</div>',
    "plain divs": '<div class="top"><ul>{menu}</ul></div><div class="w1"><div class="bt">{title}</div>'
    '<div class="zw">{p}</div></div><div class="w2"><ul>{links}</ul></div><div class="db">{footer}</div>',
    "table and br": "<table><tr><td><ul>{menu}</ul></td></tr><tr><td><h2>{title}</h2></td></tr><tr><td>{br}</td></tr>"
    "<tr><td><ul>{links}</ul></td></tr></table><div>{footer}</div>",
    "div a paragraph": '<div class="nav"><ul>{menu}</ul></div><h1>{title}</h1><div class="content">{div}</div>'
    '<div class="side"><ul>{links}</ul></div><div class="copyright">{footer}</div>',
}
EXTRACTORS: dict[str, Callable[[str], str]] = {
    "trafilatura": lambda page: trafilatura.extract(page, include_comments=False) or "",
    "resiliparse": lambda page: extract_plain_text(page, main_content=True, list_bullets=False, alt_texts=False),
    "tsheg": lambda page: extract_article(page).text,
}


def main() -> None:
    generator = random.Random(0)
    articles = [row for row in news("bangchen") + news("openpecha*") if row.get("title") and "\n" in row["text"]]
    titles = [normalise(row["title"]) for row in articles]
    table = []
    for name, extract in EXTRACTORS.items():
        cells, pages, seconds = [], 0, 0.0
        for layout in LAYOUTS.values():
            whole = wanted = furniture = offered = 0
            for number, row in enumerate(articles):
                # Every third article is cut to a brief.
                paragraphs = normalise(row["text"]).split("\n")[: None if number % 3 else 2]
                own = titles[number] + "\n".join(paragraphs)
                others = generator.sample([title for title in dict.fromkeys(titles) if title not in own], 15)
                menu, links, footer, comment = [title[:14] for title in others[:6]], others[6:13], *others[13:15]
                escaped = list(map(html.escape, paragraphs))
                body = layout.format(
                    title=html.escape(titles[number]),
                    p="".join(f"<p>{text}</p>" for text in escaped),
                    div="".join(f"<div><span>{text}</span></div>" for text in escaped),
                    br="<br><br>".join(escaped),
                    menu="".join(f'<li><a href="/m">{html.escape(text)}</a></li>' for text in menu),
                    links="".join(f'<li><a href="/l">{html.escape(text)}</a></li>' for text in links),
                    footer=html.escape(footer),
                    comment=html.escape(comment),
                )
                start = time.process_time()
                text = normalise(extract(f"<!doctype html><html><head></head><body>{body}</body></html>"))
                seconds += time.process_time() - start
                pages += 1
                whole += sum(paragraph in text.split("\n") for paragraph in paragraphs)
                wanted += len(paragraphs)
                furniture += sum(item in text for item in [*links, footer, comment])
                offered += len(links) + 1 + ("{comment}" in layout)
            cells.append(f"{100 * whole / wanted:.1f} / {100 * furniture / offered:.1f}")
        table.append([name, *cells, round(pages / seconds)])
    print(f"{len(articles)} articles. Paragraphs kept whole / links, footers and comments let through, in percent")
    print_table(["Extractor", *LAYOUTS, "Pages a second"], table)


if __name__ == "__main__":
    main()
