import scrapy
from itemloaders.processors import MapCompose, TakeFirst
from scrapy.loader import ItemLoader


def strip_state(place):
    return place.split("(")[0].strip()


class Car(scrapy.Item):
    title = scrapy.Field(output_processor=TakeFirst())
    url = scrapy.Field(output_processor=TakeFirst())
    image = scrapy.Field(output_processor=TakeFirst())
    price = scrapy.Field(input_processor=MapCompose(str.strip), output_processor=TakeFirst())
    city = scrapy.Field(input_processor=MapCompose(strip_state), output_processor=TakeFirst())
    date_posted = scrapy.Field(input_processor=MapCompose(str.strip), output_processor=TakeFirst())


class CarSpider(scrapy.Spider):
    name = "cars"
    start_urls = ["http://cars.example/index.php?page=search&sCategory=31&iPage=1"]

    def parse(self, response):
        for ad in response.xpath("//div[@class='ad_list']/div[contains(@class, 'ui-item')]"):  #: rows
            il = ItemLoader(Car(), ad)
            il.add_xpath("title", ".//div[@class='frame']//img/@alt")  #: title
            il.add_xpath("url", ".//h3/a/@href")  #: url
            il.add_xpath("image", ".//div[@class='frame']//img/@src")  #: image
            il.add_xpath("price", ".//div[@class='price']/text()")  #: price
            il.add_xpath("date_posted", ".//div[@class='author']/text()[1]")  #: date_posted
            il.add_xpath("city", ".//div[@class='author']/br/following-sibling::text()")  #: city
            yield il.load_item()

        more = response.xpath("//div[@class='ui-actionbox']//a[contains(@class, 'Next')]/@href").get()  #: next
        if more:
            yield response.follow(more)
