"""A loader. Each block carries the position that a citation of it shows."""

from reigner_sdk import Block, Document, InvalidInputError, Loader, Source


class Notes(Loader):
    extensions = ("notes",)

    def load(self, raw: bytes, source: Source) -> Document:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise InvalidInputError(f"{source.name} is not UTF-8. Save it in that encoding.") from error
        lines = enumerate((line.strip() for line in text.split("\n")), start=1)
        return Document([Block(line, locator={"line": number}) for number, line in lines if line])
