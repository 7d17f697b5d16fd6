"""Mends text that an export has garbled or escaped."""

import re

_EXCEL_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f])_")  # of a control character, such as a line's end


def mended(text: str) -> str:
    """The text as it was typed, with its accents composed. Its quotes, letters and line ends stay."""
    if text.isascii() and "&" not in text and "_x" not in text:
        return text
    import ftfy  # slow to import

    return ftfy.fix_text(
        _EXCEL_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text),
        unescape_html=True,
        uncurl_quotes=False,
        fix_latin_ligatures=False,
        fix_character_width=False,
        fix_line_breaks=False,
        fix_surrogates=False,
        remove_control_chars=False,
        remove_terminal_escapes=False,
    )
