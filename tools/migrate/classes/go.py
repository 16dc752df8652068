"""Reads and writes pieces of Go templates, as Cluster API runs them: with Sprig's functions."""

import json
import re

ACTION = re.compile(r"\{\{.*?\}\}", re.S)

_EXPRESSION = r"((?:(?!\}\}).)+?)"
_PRINTS = re.compile(rf"\{{\{{-?\s*{_EXPRESSION}\s*-?\}}\}}", re.S)
_IF_TRUE = re.compile(
    rf"\{{\{{-?\s*if\s+{_EXPRESSION}\s*-?\}}\}}\s*true\s*"
    r"(?:\{\{-?\s*else\s*-?\}\}\s*(?:false)?\s*)?\{\{-?\s*end\s*-?\}\}",
    re.S,
)
_GIVES_BOOLEAN = re.compile(r"(?:eq|ne|lt|le|gt|ge|not|empty|hasKey|semverCompare)\s[^|]+")
_PRINTS_VARIABLE = re.compile(
    r"\{\{-?\s*(?:(?:toJson|quote)\s+)?\$?\.(\w+(?:\.\w+)*)\s*(?:\|\s*(?:toJson|quote)\s*)?-?\}\}"
)
_FIELD_CHAIN = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.A)


def variable(name: str) -> str:
    """The operand that reads what `valueFrom.variable` calls `name`, such as `disks[0].size`."""
    if _FIELD_CHAIN.fullmatch(name):
        return f".{name}"
    steps = re.findall(r"\[(\d+)\]|([^.\[]+)", name)
    return f"(index . {' '.join(index or json.dumps(key) for index, key in steps)})"


def printed_variable(template: str) -> str | None:
    """The name of the variable, if the template does nothing but print one."""
    found = _PRINTS_VARIABLE.fullmatch(template.strip())
    return found[1] if found else None


def condition(enabled_if: str) -> str | None:
    """An expression that is true when the patch is enabled, or None if there is no such."""
    text = enabled_if.strip()
    if text in ("true", "false"):
        return text
    if found := _IF_TRUE.fullmatch(text):
        return None if ":=" in found[1] else found[1]
    if not (found := _PRINTS.fullmatch(text)) or ":=" in text or found[1].startswith("/*"):
        return None
    if _GIVES_BOOLEAN.fullmatch(found[1]):
        return found[1]
    # The patch is enabled by the word that is printed. `if` would take "false" for true.
    return f'eq (print {operand(found[1])}) "true"'


def enabled_if(expression: str) -> str:
    return f"{{{{ if {expression} }}}}true{{{{ end }}}}"


def call(function: str, *expressions: str) -> str:
    return " ".join([function, *map(operand, expressions)])


def operand(expression: str) -> str:
    return expression if re.fullmatch(r"[\w.$]+", expression) else f"({expression})"


def verbatim(text: str) -> str:
    """Prints the text. cloud-init's own `{{ placeholders }}` are common in arguments."""
    return text.replace("{{", '{{ "{{" }}')


def as_field(key: str, template: str) -> str:
    """Prints the scalar that `template` prints, as the value of `key`."""
    # At either end, a dash would trim the white space that this adds.
    text = re.sub(r"\A\{\{-\s", "{{ ", re.sub(r"\s-\}\}\Z", " }}", template.strip()))
    return f"{key}: " + text.replace("\n", "\n  ")


def seconds_of(name: str) -> str:
    """Prints a variable's duration in whole seconds. Sprig parses one only to add it to a date."""
    return f'{{{{ toDate "2006Z07" "1970Z" | mustDateModify {variable(name)} | unixEpoch }}}}'


def duration_of(name: str) -> str:
    return f"{{{{ int {variable(name)} }}}}s"


def arguments_of(name: str) -> str:
    """Prints a variable's map as a list. `range` sorts by key, as the stored list is sorted."""
    return (
        f"{{{{- range $name, $value := {variable(name)} }}}}\n"
        "- name: {{ quote $name }}\n"
        "  value: {{ quote $value }}\n"
        "{{- end }}\n"
    )
