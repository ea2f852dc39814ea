"""Masking e-mail addresses and phone numbers. Dates, sums and statistics have as many digits, and must stay."""

import re
import unicodedata
from collections.abc import Iterator

EMAIL_MASK, PHONE_MASK = "[EMAIL]", "[PHONE]"

_DIGITS = "0-9༠-༩๐-๙０-９"
_NAME = f"A-Za-zÀ-ÖØ-öø-ɏ{_DIGITS}"
_AT = r"(?: ?[@＠] |[@＠]|%40|&#0?64;| ?[\[({](?i:at)[\])}] ?)"
_DOT = r"(?:[.．]| ?[\[({](?i:dot)[\])}] ?)"
_EMAIL = re.compile(
    rf"(?<![{_NAME}_.+-])[{_NAME}_.+-]{{1,64}}+(?:'[{_NAME}_.+-]{{1,64}}+)?{_AT}"
    # logo@2x.png is an image.
    rf"(?!\dx\.(?:png|jpe?g|gif|webp|svg))(?:[{_NAME}-]{{1,63}}+{_DOT}){{1,8}}[A-Za-z]{{2,24}}"
)
_SIGNS_OF_EMAIL = ("@", "＠", "%40", "64;")
_SPELLED_AT = re.compile(r"[\[({](?i:at)[\])}]")

# Groups of digits with a little between them. The plus or bracket before them is taken afterwards, which is faster.
_DIGIT_RUN = re.compile(rf"[{_DIGITS}](?:[ .་/()（）\-‐‑–—－]{{0,3}}+[{_DIGITS}]){{5,}}+")
_GROUP = re.compile(r"\d+")
_OPENING = re.compile(r"(?:[(（]?[+＋] ?|[(（])$")
_FEWEST_DIGITS, _NATIONAL_DIGITS, _MOST_DIGITS = 6, 10, 15
_REACH, _LIST_GAP = 40, 3
# Where readers of each language most often give a number without its country's code.
_REGIONS = {
    "bo": ("CN", "IN", "NP", "US", "TW"),
    "th": ("TH",),
    "en": ("US", "GB", "IN", "AU"),
    "de": ("DE", "AT", "CH"),
    "ro": ("RO",),
    "tr": ("TR",),
}

_PHONE_WORD = (
    "ཁ་པར|ཁ་དཔར|ཞལ་པར|འབྲེལ་གཏུག|འབྲེལ་བ་(?:ཞུ|གནང)|སྐད་འཕྲིན|པར་འཕྲིན|བརྙན་སྐྱེལ|电话|手机|传真|热线|微信|โทร|ติดต่อ"
    r"|(?<![a-z])(?:tel|telep?h?f?on[a-z]*|phone|ph|mob|mobile?|cell|call|fax|hotline|whatsapp|wechat|handy)(?![a-z])"
)
_NUMBER_WORD = "ཨང(?:་གྲངས|་རྟགས)?|ཁ་བྱང|ནི|号码|number|nummer|no|nr"
# A mask stands for digits, so a word about phones does not reach past one.
_ANNOUNCED = re.compile(rf"(?:{_PHONE_WORD})[^\d\[]{{0,20}}$", re.IGNORECASE)
_LABELLED = re.compile(
    rf"""(?:{_PHONE_WORD})(?:(?:[་ ]*(?:{_NUMBER_WORD}))+|[་'" ]*[:：།.])[་:：།.'"\s(]*$""", re.IGNORECASE
)
_EXPLAINED = re.compile(r"\D{0,12}?ལ་(?:ཁ་པར|འབྲེལ)")
_AMOUNT_BEFORE = re.compile(
    r"(?:སྒོར|དངུལ|འབོར|མི་གྲངས|(?<![ཀ-ྼ])མི|ཁྱོན|བསྡོམས|ཏུན|སྨི|རྒྱ་མ|ཤོག་ངོས|ཤོག་གྲངས|[$€£¥￥₹฿]|\b(?:rs|usd|eur|inr|isbn|issn))"
    r"(?:་མོ|་པས)?[་།:.( ]*$",
    re.IGNORECASE,
)
_AMOUNT_AFTER = re.compile(
    r"[་ ]?(?:[%％$€£元人]|[,.]\d|ཙམ|ལྷག|ཐམ་པ|ཡས་མས|ལས་བརྒལ|ཟིན|บาท|คน|(?:dollars|euros?|yuan|rupees|lei|TL|people)\b)"
)
_IN_ADDRESS = re.compile(r"[A-Za-z][/=_#?&-][!-~]*$")
_DATE_OR_AMOUNT = re.compile(
    r"(?:1[0-9]|20)\d\d\D{1,3}(?:[01]?\d\D{1,3}[0-3]?\d(?:\D+\d\d?)*|(?:1[0-9]|20)\d\d)"  # 2020-1-31, or 1935-2020
    r"|(?:[0-3]?\d\D{1,3}){2,4}(?:19|20)\d\d(?:\D+\d\d?)*"  # 31.1.2020
    r"|(?:19|20)\d\d[01]\d[0-3]\d"
    r"|[1-9]\d{0,2}([ .])\d{3}(?:\1\d{3})*"  # 1 250 000
    r"|\d+[.་]\d{1,2}|\d{1,2}[.་]\d+"
)
_AMERICAN = re.compile(r"(?:1\D)?\(?\d{3}(?:\) ?|[-.])\d{3}[-. ]\d{4}")


def mask_contacts(text: str, language: str = "bo") -> str:
    text, pieces, done = mask_emails(text), [], 0
    for start, end in _phone_numbers(text, _REGIONS[language]):
        pieces += [text[done:start], PHONE_MASK]
        done = end
    return "".join([*pieces, text[done:]])


def mask_emails(text: str) -> str:
    """Alone, this is for URLs, ids and file names, whose long numbers name a page."""
    if any(sign in text for sign in _SIGNS_OF_EMAIL) or (("t" in text or "T" in text) and _SPELLED_AT.search(text)):
        return _EMAIL.sub(EMAIL_MASK, text)
    return text


def mask_field(name: str, value: str, language: str = "bo") -> str:
    """A field of bare digits is an id, unless its name says that it is a phone number."""
    label = "phone: " if _ANNOUNCED.search(name) else ""
    if value.isdigit() and not label:
        return value
    return mask_contacts(label + value, language).removeprefix(label)


def _phone_numbers(text: str, regions: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    last_end = -_REACH
    for run in _DIGIT_RUN.finditer(text):
        groups = [group.span() for group in _GROUP.finditer(text, *run.span())]
        first = 0
        while first < len(groups):
            for last in _possible_last_groups(text, groups, first):
                start, end = _with_opening(text, groups[first][0], groups[last][1])
                is_whole_run = (first == 0 or start - last_end <= _LIST_GAP) and last == len(groups) - 1
                if _is_phone(text, start, end, regions, is_whole_run, gap=start - last_end):
                    yield start, end
                    first, last_end = last, end
                    break
            first += 1


def _possible_last_groups(text: str, groups: list[tuple[int, int]], first: int) -> list[int]:
    """A run may hold several numbers. The longest reading comes first."""
    possible, digits = [], 0
    for last in range(first, len(groups)):
        digits += groups[last][1] - groups[last][0]
        if digits > _MOST_DIGITS:
            break
        if digits >= _FEWEST_DIGITS and _is_gap(text, groups, first - 1) and _is_gap(text, groups, last):
            possible.append(last)
    return possible[::-1]


def _is_gap(text: str, groups: list[tuple[int, int]], before: int) -> bool:
    """Whether a number can end after that group. A hyphen or a dot binds it to the next."""
    if not 0 <= before < len(groups) - 1:
        return True
    return bool({" ", "/"} & set(text[groups[before][1] : groups[before + 1][0]]))


def _with_opening(text: str, start: int, end: int) -> tuple[int, int]:
    """The plus belongs to the number, and so does a bracket that closes inside it."""
    opening = _OPENING.search(text, max(start - 3, 0), start)
    if not opening:
        return start, end
    closes_inside = bool({")", "）"} & set(text[start:end]))
    return opening.start() + (opening[0][0] in "(（" and not closes_inside), end


def _is_phone(text: str, start: int, end: int, regions: tuple[str, ...], is_whole_run: bool, gap: int) -> bool:
    """`gap` is the distance from the last phone number."""
    number = "".join(str(unicodedata.decimal(each, each)) for each in unicodedata.normalize("NFKC", text[start:end]))
    digits = "".join(_GROUP.findall(number))
    before, after = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
    is_labelled = bool(_LABELLED.search(before) or _EXPLAINED.match(after))
    if _AMOUNT_BEFORE.search(before) or _AMOUNT_AFTER.match(after) or (_IN_ADDRESS.search(before) and not is_labelled):
        return False
    if _DATE_OR_AMOUNT.fullmatch(number.lstrip("+")) and not (number[0] == "+" and _is_valid(number, regions)):
        return False
    is_round, is_national = digits.endswith("000"), len(digits) >= _NATIONAL_DIGITS
    if "+" in number:
        return _is_valid(number, regions) or (is_whole_run and is_national and not is_round)
    if is_labelled or 0 <= gap <= _LIST_GAP:
        return is_whole_run or number.isdigit() or (is_national and _is_valid(number, regions))
    if gap < _REACH // 2 or _ANNOUNCED.search(before):
        # "Phones sold 3500000" counts them. A local number is seldom round.
        is_local = is_whole_run and not is_round and len(digits) > _FEWEST_DIGITS
        return is_local or (is_national and _is_valid(number, regions))

    # With no word about phones near it, it must look like nothing else.
    if len(_GROUP.findall(number)) > 4 or (" " in number and not is_whole_run):
        return False
    if digits[0] == "0":
        return len(digits) >= _NATIONAL_DIGITS - 1 and _is_valid(number, regions)
    is_mobile = is_national and not is_round and _is_valid(number, regions, must_be_mobile=True)
    return is_mobile or bool(_AMERICAN.fullmatch(number))


def _is_valid(number: str, regions: tuple[str, ...], must_be_mobile: bool = False) -> bool:
    """Whether some country's numbering plan has it."""
    import phonenumbers

    for region in regions:
        try:
            parsed = phonenumbers.parse(number.replace("་", " ").replace("/", " "), region)
        except phonenumbers.NumberParseException:
            continue
        is_mobile = phonenumbers.number_type(parsed) == phonenumbers.PhoneNumberType.MOBILE
        if phonenumbers.is_valid_number(parsed) and (is_mobile or not must_be_mobile):
            return True
    return False
