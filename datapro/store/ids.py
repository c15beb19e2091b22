"""The counters that give a table's rows their ids. No id is given twice, also after its row is deleted."""

from sqlalchemy import Connection, Table, func, select, text


def last_given(db: Connection, table: Table) -> int:
    if db.dialect.name == "sqlite":
        return db.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": table.name}) or 0
    return db.scalar(select(func.pg_sequence_last_value(func.pg_get_serial_sequence(table.name, "id")))) or 0


def reserve(db: Connection, table: Table, above: int) -> int:
    """An id past this one that no row has or will get. The table must have had a row."""
    if db.dialect.name != "sqlite":
        db.execute(text(f"LOCK TABLE {table.name} IN EXCLUSIVE MODE"))  # so that no row takes an id meanwhile
    number = max(above, last_given(db, table)) + 1
    go_on_from(db, table, number)
    return number


def go_on_from(db: Connection, table: Table, last: int) -> None:
    if db.dialect.name == "sqlite":
        db.execute(text("UPDATE sqlite_sequence SET seq = :seq WHERE name = :name"), {"seq": last, "name": table.name})
    else:
        db.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), last)))
