import scrapy

from bookshop import selectors
from bookshop.items import BookLoader


class BooksSpider(scrapy.Spider):
    name = "books"
    start_urls = ["http://shop.example/catalogue/"]

    def parse(self, response):
        for href in response.css(selectors.BOOK_LINKS).getall():
            yield response.follow(href, self.parse_book)
        if next_page := response.xpath(selectors.NEXT_PAGE).get():
            yield response.follow(next_page)

    def parse_book(self, response):
        loader = BookLoader(response=response)
        loader.add_value("url", response.url)
        loader.add_css("title", ".product_main h1::text")
        loader.add_css("price", ".product_main .price_color::text")
        loader.add_css("availability", ".product_main .availability::text")
        loader.add_xpath("upc", "//th[.='UPC']/following-sibling::td/text()")
        loader.add_css("description", "#product_description + p::text")
        loader.add_value("reviews", [self.parse_review(review) for review in response.css("article.review")])
        yield loader.load_item()

    def parse_review(self, review):
        return {
            "title": review.css("h3 a::text").get(default="").strip(),
            "body": review.xpath("./p[1]/text()").get(),
            "author": review.css("small strong::text").get(),
        }
