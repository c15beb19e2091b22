import scrapy


class CarsSpider(scrapy.Spider):
    name = 'cars'
    start_urls = ['http://cars.example/index.php?page=search&sCategory=31&iPage=1']

    def parse(self, response):
        for ad in response.xpath('//li[contains(@class, "listing-card")]'):  #: rows
            item = {}
            item['title'] = ad.xpath('.//a[@class="title"]/text()').extract_first()  #: title
            item['url'] = ad.xpath('.//a[@class="title"]/@href').extract_first()  #: url
            item['image'] = ad.xpath('.//a[@class="listing-thumb"]/img/@src').extract_first()  #: image
            item['price'] = ad.xpath('.//span[@class="currency-value"]/text()').re_first(r'\$([\d,]+)')  #: price
            item['city'] = ad.xpath('.//span[@class="location"]/text()').re_first(r'\s*(.+?)\s*\(')  #: city
            item['date_posted'] = ad.xpath('.//div[@class="listing-attributes"]/text()').re_first(r'\w+ \d+, \d{4}')  #: date_posted
            yield item

        next_url = response.css('a.searchPaginationNext::attr(href)').extract_first()  #: next
        if next_url:
            yield scrapy.Request(response.urljoin(next_url))
