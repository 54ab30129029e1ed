"""Staff links, which are signed addresses that open the staff pages of one class."""

import time

from itsdangerous import BadData

from grader.service.errors import InvalidLink
from grader.service.platform import enrolments, signing
from grader.service.platform.database import Database


class StaffLinks:
    """Makes and verifies staff links. A new token ends them, as does their platform's removal."""

    def __init__(self, database: Database, token: str) -> None:
        self._database = database
        self._signer = signing.signer(database, token, "staff links")

    def sign(self, class_id: str, expires_at: int) -> str:
        """The `key` parameter of `/staff`."""
        return self._signer.dumps([class_id, expires_at])

    def class_of(self, key: str) -> str:
        """The id of the class that a key opens."""
        try:
            class_id, expires_at = self._signer.loads(key)
        except BadData:
            raise InvalidLink("The staff link is not valid.") from None
        if time.time() > expires_at:
            raise InvalidLink("The staff link has expired.")
        with self._database.transaction() as db:
            if enrolments.is_cut_off(db, class_id):
                raise InvalidLink("The class's platform is no longer registered.")
        return str(class_id)

    def class_named_in(self, key: str) -> str:
        """The class of a key, even of one that has expired. A forged key has none."""
        try:
            return str(self._signer.loads(key)[0])
        except BadData:
            return ""
