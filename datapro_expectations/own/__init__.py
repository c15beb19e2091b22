"""A source's own expectations: ordinary GX ones, run on scraped text and turned into findings."""
