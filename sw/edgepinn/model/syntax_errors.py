"""The parser's failures, as the mistakes that usually lie behind them."""

import re

import lark

from edgepinn.errors import ModelError
from edgepinn.model.source import Source, suggestion

_WORD = re.compile(r"\w+|\S")
_COMMENT = re.compile(r'("[^"\n]*")|#[^\n]*')
_NEXT_DEFINITION = re.compile(
    r"(\w+\s*:\s*(constant|unknown|input|source|learned|signal|sensor|invariant|dynamics|control)\b|include\b)"
)
_DESCRIBED = {"NAME": "a name", "NUMBER": "a number", "STRING": "a quoted text"}
_FOREIGN = {
    "^": ("'^' is not an operator", "write ** for a power"),
    "'": ("a prime is not a derivative here", "write d(x, t), or d(x, t, 2) for the second"),
    "\N{MINUS SIGN}": ("this is a typeset minus sign", "write -"),
    "\N{MULTIPLICATION SIGN}": ("this is a typeset multiplication sign", "write *"),
    "\N{MIDDLE DOT}": ("this is a typeset multiplication sign", "write *"),
    "%": ("'%' is not an operator", "write percent for the unit, or # for a comment"),
    '"': ("this quoted text is out of place or not closed", 'an include reads: include "file.nt"'),
}


def explain(failure: lark.UnexpectedInput, source: Source, parser: lark.Lark) -> ModelError:
    code = _COMMENT.sub(lambda match: match[1] or " " * len(match[0]), source.text)
    accepted = failure.interactive_parser.accepts()
    literals = {t.pattern.value for t in parser.terminals if t.name in accepted and t.pattern.type == "str"}
    at_end = isinstance(failure, lark.UnexpectedToken) and failure.token.type == "$END"
    start = len(code) if at_end else failure.pos_in_stream or 0
    # Where only keywords can follow, the lexer takes one off the front of a longer word.
    failed_at = start
    while 0 < start < len(code) and code[start - 1 : start + 1].isalpha():
        start -= 1
    match = _WORD.match(code, start)
    word = match[0] if match else ""
    before = len(code[:start].rstrip())
    line_start = code.rfind("\n", 0, start) + 1
    line_first = len(code) - len(code[line_start:].lstrip())

    def here(cause: str, remedy: str) -> ModelError:
        return source.error(start, start + len(word), cause, remedy)

    def missing(position: int, mark: str, remedy: str) -> ModelError:
        end = len(code[:position].rstrip())
        return source.error(end, end + 1, f"a {mark} is missing", remedy)

    if start < failed_at:
        return here(f"unexpected {word[:40]!r}", f"did you mean {code[start:failed_at]}?")
    if word in _FOREIGN:
        return here(*_FOREIGN[word])
    if code.startswith("//", start) or code[max(start - 1, 0) : start + 1] in ("//", "/*"):
        return here("this is not a comment", "a comment starts with #")
    if word == "=" and "~" in literals:
        return here(
            "'=' does not make an equation", "write ~ between the two sides, or let to name an expression"
        )
    if ")" in literals and word in ("", ";", ",", "~", "}") and not code[start + 1 : start + 2].isdigit():
        return missing(start, "closing bracket", "add )")
    in_block = code.count("{", 0, start) > code.count("}", 0, start)
    opens_line = start == line_first
    next_definition = _NEXT_DEFINITION.match(code, start if opens_line else line_first)
    # A name that opens a line is taken for a unit if the line above ends with a number.
    after_unit = word != "" and code[line_first:start].strip().isidentifier()
    if "}" in literals and (at_end or (next_definition and (opens_line or after_unit))):
        return missing(start if at_end else line_first, "closing brace", "add } to end the block")
    if ";" in literals and not in_block and (at_end or _NEXT_DEFINITION.match(code, start)):
        return missing(start, "semicolon", "end the definition with ;")
    if ";" in literals and not in_block and after_unit and next_definition:
        return missing(line_first, "semicolon", "end the definition with ;")
    in_list = in_block or ")" in literals
    if in_list and not at_end and (opens_line or after_unit or word == "}") and literals & {",", ";"}:
        if "," in literals:
            return missing(line_first, "comma", "end the line with ,")
        return missing(start if word == "}" else line_first, "semicolon", "end the line with ;")
    if "~" in literals and word in (",", ";", "}"):
        return missing(start, "right side", "an equation has two sides, as in x + y ~ 0")

    if word == "," and code[max(start - 1, 0) : start + 2].replace(",", "").isdigit():
        return here("a comma cannot be part of a number", "write a decimal point")
    if "*" in literals and not opens_line and (word == "(" or word[:1].isalnum()):
        keywords = [literal for literal in literals if literal.isalpha()]
        return here(
            f"unexpected {word[:40]!r}", suggestion(word, keywords, "is a * or a comma missing before it?")
        )

    if "*" in literals:
        literals -= {"*", "**", "/", "+", "-", "dot", "cross", "><", "(", "[", "<->", "o<"}
        wanted = ["an operator"]
    elif "NUMBER" in accepted:
        literals, wanted = literals & {"}"}, ["an expression"]
    else:
        wanted = [text for terminal, text in _DESCRIBED.items() if terminal in accepted]
    wanted += [f"'{literal}'" for literal in sorted(literals)]
    expected = "expected " + " or ".join(filter(None, [", ".join(wanted[:-1]), *wanted[-1:]]))
    if at_end:
        return source.error(before, before + 1, "the text ends too soon", expected)
    return here(f"unexpected {word[:40]!r}", suggestion(word, filter(str.isalpha, literals), expected))
