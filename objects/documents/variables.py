"""clusterctl's ${VARIABLES}, which may stand where YAML allows nothing of the kind."""

import re

from keelhook.objects.variables import VARIABLE

# Unicode keeps U+FDD0 and its neighbours for a program's own use.
_SYNTAX = "{}[],:#\"' "
_STAND_INS = "".join(chr(0xFDD0 + index) for index in range(len(_SYNTAX)))
_HIDE = str.maketrans(_SYNTAX, _STAND_INS)
_SHOW = str.maketrans(_STAND_INS, _SYNTAX)
_HIDDEN_START = "${".translate(_HIDE)
#: How a line that holds only variables starts once it is hidden: as a comment.
HIDDEN_LINE = "#\ufde0"
_ONLY_VARIABLES = re.compile(r"^( *+)\$\ufdd0(?=\S*+(?<=\ufdd1)[ \t]*+(?:#|\r?$))", re.M)


def hide_variables(text: str) -> str:
    """Text of the same length in which no variable upsets a YAML parser."""
    hidden = VARIABLE.sub(lambda found: found[0].translate(_HIDE), text)
    return _ONLY_VARIABLES.sub(rf"\1{HIDDEN_LINE}", hidden)


def show_variables(scalar: str) -> str:
    """Undo `hide_variables` in one scalar."""
    return scalar.replace(HIDDEN_LINE, _HIDDEN_START).translate(_SHOW)
