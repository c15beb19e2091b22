from datetime import datetime

import scrapy


def parse_date(text):
    if text:
        return datetime.strptime(text.split(":")[-1].strip(), "%B %d, %Y").date().isoformat()


class AdsSpider(scrapy.Spider):
    name = "ads"
    start_urls = ["http://cars.example/index.php?page=search&sCategory=31&iPage=1"]

    def parse(self, response):
        for href in response.css("div.ad_list td.text h3 a::attr(href)").getall():  #: link
            yield response.follow(href, self.parse_ad)
        for a in response.css("div.paginate a.searchPaginationNext"):  #: next
            yield response.follow(a, self.parse)

    def parse_ad(self, response):
        def extract(query):
            return response.css(query).get(default="").strip()

        yield {
            "url": response.url,
            "title": extract("ul.breadcrumb li.last-child span::text"),  #: title
            "price": extract("#item_head span.price::text"),  #: price
            "date_posted": parse_date(extract("em.publish::text")),  #: date_posted
            "city": response.xpath("//ul[@id='item_location']/li[contains(., 'City:')]/strong/text()").get(),  #: city
            "description": extract("#description > p::text"),  #: description
            "make": response.xpath("normalize-space(//strong[.='Make:']/following-sibling::text())").get(),  #: make
            "mileage": response.xpath("normalize-space(//strong[.='Mileage:']/following-sibling::text())").get(),  #: mileage
        }
