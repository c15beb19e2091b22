import scrapy
from itemloaders.processors import Join, MapCompose, TakeFirst
from scrapy.loader import ItemLoader


class Job(scrapy.Item):
    url = scrapy.Field()
    title = scrapy.Field()
    company = scrapy.Field()
    location = scrapy.Field()
    job_type = scrapy.Field()
    salary = scrapy.Field()
    description = scrapy.Field()


class JobLoader(ItemLoader):
    default_item_class = Job
    default_input_processor = MapCompose(str.strip)
    default_output_processor = TakeFirst()
    description_out = Join()


class JobsSpider(scrapy.Spider):
    name = "jobs"
    start_urls = ["http://jobs.example/jobs-1/"] + [f"http://jobs.example/jobs-1/page/{n}/" for n in range(2, 8)]

    def parse(self, response):
        yield from response.follow_all(css="a.awsm-job-item", callback=self.parse_job)  #: link

    def parse_job(self, response):
        loader = JobLoader(response=response)
        loader.add_value("url", response.url)
        loader.add_css("title", "h1.page-header-title::text")  #: title
        loader.add_css("description", ".awsm-job-entry-content p::text")  #: description
        specs = loader.nested_css(".awsm-job-specifications-row")  #: company location job_type salary
        specs.add_css("company", ".awsm-job-specification-company .awsm-job-specification-term::text")  #: company
        specs.add_css("location", ".awsm-job-specification-job-location .awsm-job-specification-term::text")  #: location
        specs.add_css("job_type", ".awsm-job-specification-job-type .awsm-job-specification-term::text")  #: job_type
        specs.add_css("salary", ".awsm-job-specification-salary .awsm-job-specification-term::text")  #: salary
        yield loader.load_item()
