"""The forms of Kubernetes names and labels. Each function says what is wrong, or returns ""."""

import re
from collections.abc import Callable

#: At most 63 characters. A namespace's name is one.
DNS_LABEL = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
#: At most 253 characters. Most objects' names are one.
DNS_SUBDOMAIN = rf"{DNS_LABEL}(?:\.{DNS_LABEL})*"
#: At most 63 characters.
KIND = "[a-zA-Z](?:[-a-zA-Z0-9]*[a-zA-Z0-9])?"

Complaint = Callable[[str], str]

_LABEL_WORD = "(?![-_.])[-_.A-Za-z0-9]{1,63}(?<![-_.])"
#: What `label_value` and `qualified_name` accept, for a caller who needs no reason.
LABEL_VALUE = re.compile(f"{_LABEL_WORD}|")
QUALIFIED_NAME = re.compile(f"{_LABEL_WORD}|(?=[^/]{{1,253}}/){DNS_SUBDOMAIN}/{_LABEL_WORD}")


def _form(pattern: str, longest: int, in_words: str) -> Complaint:
    def complaint(text: str) -> str:
        if len(text) > longest:
            return f"must have at most {longest} characters, not {len(text)}"
        return "" if re.fullmatch(pattern, text) else f"must be {in_words}"

    return complaint


dns_label = _form(DNS_LABEL, 63, 'lowercase letters and digits, with "-" between them')
dns_1035_label = _form(
    f"(?=[a-z]){DNS_LABEL}", 63, 'a lowercase letter, then such letters, digits and inner "-"'
)
dns_subdomain = _form(
    DNS_SUBDOMAIN, 253, 'lowercase letters and digits, with "-" or "." between them'
)
_label_word = _form(_LABEL_WORD, 63, 'letters and digits, with "-", "_" or "." between them')


def label_value(text: str) -> str:
    return text and _label_word(text)


def qualified_name(text: str) -> str:
    """The form of a label's key, an annotation's key and a finalizer: `example.com/name`."""
    if text.count("/") > 1:
        return 'must have at most one "/", after a prefix such as example.com'
    prefix, slash, name = text.rpartition("/")
    if slash and (complaint := dns_subdomain(prefix)):
        return f"has a prefix that {complaint}"
    complaint = _label_word(name)
    return f"has a name after its prefix that {complaint}" if slash and complaint else complaint


def as_prefix(complaint: Complaint) -> Complaint:
    """For a `generateName`, which may end in "-". The API server masks two characters for it."""
    return lambda text: complaint(f"{text[:-2]}a" if len(text) > 1 and text[-1] == "-" else text)
