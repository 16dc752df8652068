"""Writes one value in many of the ways that YAML allows."""

import json

from keelhook.objects.documents.scalars import needs_quotes


class Scribe:
    """`comments` lists those that it wrote; each is unique."""

    def __init__(self, random):
        self.random = random
        self.comments = []
        self._step = random.choice([2, 2, 3, 4])
        self._rates = {
            name: random.choice([0, 0.1, 0.4]) for name in ("comment", "flow", "link", "quote")
        }
        self._anchors = []

    def document(self, value):
        self._anchors = []
        if self.random.random() < 0.1:
            return json.dumps(value, indent=self.random.choice([None, 2, 4])) + "\n"
        return self._block(value, 0)

    def _sometimes(self, what):
        return self.random.random() < self._rates[what]

    def _comment(self):
        if not self._sometimes("comment"):
            return ""
        self.comments.append(f"# é, [{len(self.comments)}]: 'x")
        return f" {self.comments[-1]}"

    def _scalar(self, value):
        if not isinstance(value, str):
            return json.dumps(value)
        if needs_quotes(value) or ": " in value or self._sometimes("quote"):
            return self.random.choice([json.dumps(value), f"'{value}'"])
        return value

    def _alias(self, value):
        names = [name for name, other in self._anchors if repr(other) == repr(value)]
        return f"*{names[0]}" if names else None

    def _anchored(self, value, write):
        """The anchor, and the text."""
        text = write()
        if not self._sometimes("link"):
            return "", text
        self._anchors.append((f"a{len(self._anchors)}", value))
        return f"&{self._anchors[-1][0]} ", text

    def _inline(self, value, column):
        return self._alias(value) or "".join(
            self._anchored(value, lambda: self._flow(value, column))
        )

    def _flow(self, value, column):
        if not isinstance(value, dict | list):
            return self._scalar(value)
        if isinstance(value, dict):
            parts = [f"{self._scalar(k)}: {self._inline(v, column)}" for k, v in value.items()]
        else:
            parts = [self._inline(item, column) for item in value]
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        if self.random.random() < 0.6:
            return f"{opening}{', '.join(parts)}{closing}"
        margin = "\n" + " " * (column + 2)
        commas = [","] * (len(parts) - 1) + [self.random.choice([",", ""])]
        body = "".join(
            f"{margin}{p}{c}{self._comment()}" for p, c in zip(parts, commas, strict=False)
        )
        return f"{opening}{self._comment()}{body}{margin}{closing}"

    def _block(self, value, column):
        if isinstance(value, list):
            return "".join(self._entry("-", item, column) for item in value)
        fields = list(value.items())
        if len(fields) > 1 and self._sometimes("link"):
            cut = self.random.randrange(1, len(fields) + 1)
            merge = self._entry("<<:", dict(fields[:cut]), column)
            return merge + self._block(dict(fields[cut:]), column)
        return "".join(self._entry(f"{self._scalar(k)}:", v, column) for k, v in fields)

    def _entry(self, head, value, column):
        comment = self._comment()
        above = " " * self.random.randrange(column + 1) + comment[1:] + "\n" if comment else ""
        start = above + "\n" * self._sometimes("comment") + " " * column + head
        if isinstance(value, str) and value and self._sometimes("quote"):
            style = self.random.choice(["|-", ">-"])
            return f"{start} {style}{self._comment()}\n{' ' * (column + 2)}{value}\n"
        is_nested = value and isinstance(value, dict | list)
        if not is_nested or self._alias(value) or self._sometimes("flow"):
            return f"{start} {self._inline(value, column)}{self._comment()}\n"
        inner = column + self._step
        if head != "-" and isinstance(value, list) and self.random.random() < 0.5:
            inner = column
        anchor, lines = self._anchored(value, lambda: self._block(value, inner))
        if head == "-" and not anchor and lines[:inner] == " " * inner and lines[inner] != "#":
            return start + lines[column + 1 :]
        return f"{start} {anchor}".rstrip() + f"{self._comment()}\n{lines}"
