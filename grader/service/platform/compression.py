"""The column type of sources and reports, which would otherwise take most of the database."""

import zlib

import sqlalchemy as sa

# What every report has, so that no row need spell it out. Stored rows cannot be read without these
# very bytes: never edit them. A report that gains a field merely takes a few bytes more.
_DICTIONARY = (
    b'{"schema":1,"exercise":"","status":"passed","score":0,"max_score":1,"isolation":"kernel",'
    b'"problem":null,"checks":[{"id":"examples","title":"","verdict":"failed","score":0,'
    b'"max_score":1,"message":"","example":{"call":"","expected":"","actual":"None","printed":"",'
    b'"traceback":"","line":null,"after":null,"stdin":null,"diff":null,"cell":null,"pictures":[]},'
    b'"mistake":null,"same_as":null,"hidden_case":null},{"id":"","title":"","verdict":"passed",'
    b'"score":1,"max_score":1,"message":null,"example":null,"mistake":null,"same_as":null,'
    b'"hidden_case":null}],"fingerprints":{"exercise":"","seed":""},"python":"3.1","tasks":[],'
    b'"practice":false}'
)


class Compressed(sa.TypeDecorator[bytes]):
    """Bytes that are stored as a zlib stream. Compare them in Python, as equal ones may differ."""

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: bytes | None, dialect: sa.Dialect) -> bytes | None:
        """What is stored."""
        if value is None:
            return None
        stream = zlib.compressobj(zdict=_DICTIONARY)
        return stream.compress(value) + stream.flush()

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> bytes | None:
        """What was given. A damaged row raises `zlib.error`."""
        if value is None:
            return None
        stream = zlib.decompressobj(zdict=_DICTIONARY)
        plain = stream.decompress(value)
        if not stream.eof:
            raise zlib.error("the stored value is cut short")
        return plain


def may_hold(column: sa.ColumnElement[bytes], value: bytes) -> sa.ColumnElement[bool]:
    """Rules out nearly all other values unread: a zlib stream ends with its content's checksum."""
    ending = sa.func.substr(column, sa.func.length(column) - 3, type_=sa.LargeBinary)
    return ending == zlib.adler32(value).to_bytes(4)
