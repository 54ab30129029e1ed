"""Carries a teacher's change of a link to the learners who have not opened it again."""

import sqlalchemy as sa

from grader.service.platform import enrolments, schema
from grader.service.platform.enrolments import Placement
from grader.service.platform.rules import Rules
from grader.service.platform.schema import placements

_row = schema.enrolments.c


def apply(db: sa.Connection, placement: Placement, rules: Rules) -> None:
    """Makes this the link's exercise, and these its rules.

    A learner whose launch brought another rule than the link's has one of their own, and keeps it.
    """
    number = enrolments.place(db, placement, rules)
    before = db.execute(placements.select().filter_by(number=number).with_for_update()).one()
    changed = {name: new for name, new in rules._asdict().items() if before._mapping[name] != new}
    if changed:
        db.execute(placements.update().filter_by(number=number), changed)
    on_link = schema.enrolments.select().where(_row.placement.in_(enrolments.sharing(placement)))
    if not changed:
        on_link = on_link.where(_row.superseded == (_row.placement == number))
    for each in db.execute(on_link.order_by(_row.number)).all():
        is_current, terms = each.placement == number, dict[str, object]()
        if is_current:
            terms |= {n: v for n, v in changed.items() if each._mapping[n] == before._mapping[n]}
        terms["superseded"] = not is_current
        enrolments.change_terms(db, each.number, terms, send_score=each.superseded)
