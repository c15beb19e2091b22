import scrapy


class BookSpider(scrapy.Spider):
    name = "books"
    start_urls = ["http://shop.example/index.php?main_page=index&cPath=2&page=1"]

    def parse(self, response):
        for row in response.css("#productListing .productListing-odd, #productListing .productListing-even"):  #: rows
            price = row.css(".list-price .productSpecialPrice::text").get()  #: price
            if price is None:
                price = row.css(".list-price .productBasePrice::text").get()  #: price
            old_price = row.css(".list-price .normalprice::text").get()  #: old_price
            yield {
                "title": row.css("h3.itemTitle a::text").get().strip(),  #: title
                "url": row.css("h3.itemTitle a").attrib["href"],  #: url
                "image": response.urljoin(row.css(".list-image img").attrib["src"]),  #: image
                "price": price.strip(),
                "old_price": old_price.strip() if old_price else None,
            }
        links = response.css("#productsListingListingTopLinks li.pagination-next a")  #: next
        yield from response.follow_all(links, self.parse)
