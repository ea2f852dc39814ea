"""Tibetan particles and other closed classes of words."""

import re
from functools import lru_cache

from tsheg.text.language import classify_words

FUSED_PARTICLES = ("འི", "འོ", "འམ", "འང", "འིས", "ར", "ས")
# Only an open syllable takes one: no letter but འ follows its vowel.
_FUSED = re.compile(f"(?:[^\u0f71-\u0f7d]+?[\u0f71-\u0f7d]*(?:འུ)?)({'|'.join(FUSED_PARTICLES)})")


@lru_cache(maxsize=1 << 14)
def fused_particle(syllable: str) -> str:
    """The last letters of `syllable` if they could be a fused particle, else an empty string."""
    match = _FUSED.fullmatch(syllable) if len(syllable) < 16 else None
    return match[1] if match else ""


WORD_CLASSES = classify_words(
    genitive="-འི གི གྱི ཀྱི ཡི འི",
    agentive="-ས -འིས གིས གྱིས ཀྱིས ཡིས",
    oblique="-ར ལ དུ ཏུ སུ རུ ན ནས ལས",
    conjunction="དང -འམ ཡང་ན",
    connective="-འང -འོ ནི ཀྱང ཡང ཏེ སྟེ ཞིང ཅིང ཤིང པས བས མོད ཕྱིར སྟབས ཙང ཞེས ཅེས ཞེས་པ ཅེས་པ གམ ངམ དམ ནམ སམ",
    determiner="འདི དེ ཞིག ཅིག ཤིག རྣམས དག ཚོ ཁག སོགས བཅས ཙམ ཀུན ཚང་མ ཐམས་ཅད ཡོངས རེ གཞན འགའ དེ་དག འདི་དག སོ་སོ",
    pronoun="ང ང་ཚོ ཁོང ཁོ མོ ཁྱོད ཁྱེད རང ཁོ་ཚོ ཁོང་ཚོ ང་རང རང་ཉིད གང ཅི ག་རེ",
    numeral="གཅིག གཉིས གསུམ བཞི ལྔ དྲུག བདུན བརྒྱད དགུ བཅུ བརྒྱ སྟོང ཁྲི དང་པོ གཉིས་པ གསུམ་པ",
    auxiliary="ཡིན རེད ཡོད འདུག མེད མིན སོང བྱུང དགོས ཐུབ རྒྱུ བཞིན མྱོང ཆོག ཡིན་པ ཡོད་པ མེད་པ དགོས་པ ཐུབ་པ བཞིན་པ འདུག་པ པ བ མཁན ཡོང ཟིན སྲིད མ མི",
    light_verb="བྱེད བྱས བྱ བྱེད་པ བྱས་པ གནང གནང་བ གཏོང བཏང གཏོང་བ བཏང་བ ཞུ ཞུས ཞུ་བ ཞུས་པ མཛད མཛད་པ རྒྱག བརྒྱབ སྤེལ སྤེལ་བ",
    relator="ནང ཐོག སྟེང འོག སྐོར སྐབས རྗེས སྔོན བར ཆེད ལྟར དབར ཁྲོད ཕྱོགས དུས ཉིན ངང སྒོ རིང",
    adjective="ཆེན་པོ མང་པོ ཆེ ཆུང་ངུ ཡག་པོ གསར་པ ཆེ་བ གལ་ཆེན གཙོ་བོ ཧ་ཅང མང ལེགས་པོ",
)
