import scrapy


class BooksSpider(scrapy.Spider):
    name = "books"
    start_urls = ["http://shop.example/index.php?route=product/category&language=en-gb&path=6&limit=12&page=1"]

    def parse(self, response):
        for product in response.css("div.product-thumb"):  #: rows
            yield {
                "title": product.css("h4 a::text").get(),  #: title
                "url": response.urljoin(product.css("h4 a::attr(href)").get()),  #: url
                "price": product.css("span.price-new::text").get(default="").strip(),  #: price
                "old_price": product.css("span.price-old::text").get(),  #: old_price
                "image": response.urljoin(product.css("div.image img::attr(src)").get()),  #: image
            }

        next_page = response.xpath('//ul[@class="pagination"]//a[text()=">"]/@href').get()  #: next
        if next_page is not None:
            yield response.follow(next_page, callback=self.parse)
