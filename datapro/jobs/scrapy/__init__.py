"""The Scrapy extension, and the check that it starts at the end of a crawl."""
