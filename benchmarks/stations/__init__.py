"""A real Datasette on loopback, with a seeded register of weather stations and a redesign of both its pages."""
