"""Where things are on the list pages."""

BOOK_LINKS = "article.product_pod h3 a::attr(href)"
NEXT_PAGE = '//ul[contains(@class, "pagination")]//a[normalize-space()="next"]/@href'
