"""Runs inside the transaction that `Database.migrate` opens."""

from alembic import context

context.configure(context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
