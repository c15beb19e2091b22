"""PostgreSQL changes no column that a view reads. So the views are taken down and put up again, in the transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from datapro.sources.writers.sql.statements import VALUE, Session

# The views on a column, and the views on those, each after all that it reads.
_DEPENDENTS = f"""
WITH RECURSIVE reads AS (
    SELECT rule.ev_class AS view, d.refobjid AS relation, d.refobjsubid AS attnum
    FROM pg_depend d JOIN pg_rewrite rule ON rule.oid = d.objid AND rule.rulename = '_RETURN'
    WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass AND rule.ev_class <> d.refobjid
), dependents AS (
    SELECT view, 0 AS depth FROM reads JOIN pg_attribute a ON a.attrelid = relation AND a.attnum = reads.attnum
    WHERE relation = to_regclass({VALUE}) AND a.attname = {VALUE}
    UNION
    SELECT reads.view, depth + 1 FROM reads JOIN dependents ON reads.relation = dependents.view
)
SELECT view::regclass::text, CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END
FROM dependents JOIN pg_class ON pg_class.oid = view GROUP BY view, relkind ORDER BY max(depth), view
"""

_VIEW = (
    f"WITH v AS (SELECT *, oid::regclass AS name, {VALUE}::text AS kind FROM pg_class WHERE oid = to_regclass({VALUE}))"
)
_GRANTEE = "CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
_OPTION = "CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END"
_COLUMNS = "v JOIN pg_attribute ON attrelid = v.oid AND attnum > 0"

_DEFINITION = """
SELECT format('CREATE %s %s %s AS %s %s', kind, name, 'WITH (' || array_to_string(reloptions, ', ') || ')',
    rtrim(pg_get_viewdef(oid), ';'), CASE WHEN NOT relispopulated THEN 'WITH NO DATA' END) FROM v
"""
# What default privileges give to a new view, and the old one may not have had.
_REVOKING = f"""
SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', name, {_GRANTEE})
FROM v, aclexplode(relacl) WHERE grantee <> relowner
"""
_FITTINGS = (
    f"""SELECT format('GRANT %s ON %s TO %s%s', privilege_type, name, {_GRANTEE}, {_OPTION})
    FROM v, aclexplode(relacl) WHERE grantee <> relowner""",
    f"""SELECT format('GRANT %s (%I) ON %s TO %s%s', privilege_type, attname, name, {_GRANTEE}, {_OPTION})
    FROM {_COLUMNS}, aclexplode(attacl)""",
    "SELECT format('COMMENT ON %s %s IS %L', kind, name, obj_description(oid, 'pg_class')) FROM v",
    f"""SELECT format('COMMENT ON COLUMN %s.%I IS %L', name, attname, col_description(v.oid, attnum)) FROM {_COLUMNS}
    WHERE col_description(v.oid, attnum) IS NOT NULL""",
    f"""SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s', name, attname, pg_get_expr(adbin, adrelid))
    FROM {_COLUMNS} JOIN pg_attrdef ON adrelid = v.oid AND adnum = attnum""",
    "SELECT pg_get_indexdef(indexrelid) FROM v JOIN pg_index ON indrelid = v.oid",
    "SELECT pg_get_triggerdef(t.oid) FROM v JOIN pg_trigger t ON tgrelid = v.oid",
    "SELECT pg_get_ruledef(r.oid) FROM v JOIN pg_rewrite r ON ev_class = v.oid AND rulename <> '_RETURN'",
    "SELECT format('ALTER %s %s OWNER TO %s', kind, name, relowner::regrole) FROM v",
)


@contextmanager
def without_views(session: Session, table: str, column: str) -> Iterator[None]:
    """Nothing is dropped by CASCADE, so a view with any other dependent stops the change."""

    def statements(view: str, kind: str, *queries: str) -> list[str]:
        return [statement for query in queries for (statement,) in session.run(f"{_VIEW} {query}", kind, view)]

    views = session.run(_DEPENDENTS, table, column)
    saved = [(statements(*view, _DEFINITION)[0], statements(*view, *_FITTINGS)) for view in views]
    for view, kind in reversed(views):
        session.run(f"DROP {kind} {view}")
    yield
    for (view, kind), (definition, fittings) in zip(views, saved, strict=True):
        session.run(definition)
        for statement in (*statements(view, kind, _REVOKING), *fittings):
            session.run(statement)
