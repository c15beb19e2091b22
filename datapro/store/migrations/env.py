"""Alembic's entry point: runs the migrations on the connection that `upgrade` was given."""

from alembic import context

from datapro.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
