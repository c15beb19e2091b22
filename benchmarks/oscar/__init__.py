"""A real django-oscar shop on loopback, with seeded books, redesigns and a login."""
