"""How a browser lays out each tag, unless a style says otherwise."""


def _names(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


PARAGRAPHS = _names("p li dt dd h1 h2 h3 h4 h5 h6 caption figcaption summary legend tr")
BLOCKS = PARAGRAPHS | _names(
    "address article aside blockquote center details dialog dir div dl fieldset figure footer form header hgroup "
    "listing main menu nav ol plaintext pre search section table tbody tfoot thead ul title xmp"
)
BREAKS = _names("br hr")
CELLS = _names("td th")
UNSEEN = _names("script style template svg xml noscript iframe object")
INLINE = _names(
    "a abbr acronym area audio b base bdi bdo big blink body button canvas cite code col colgroup data del dfn em "
    "embed font head html i img input ins kbd label link map mark marquee meta nobr option param picture q rp rt ruby "
    "s samp select small source span strike strong sub sup textarea time track tt u var video wbr"
)
