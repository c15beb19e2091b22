import json

import requests
from parsel import Selector

FIELDS = {
    "title": "span.job-title::text",  #: title
    "url": ".job-info h4 a::attr(href)",  #: url
    "company": "span.company-name::text",  #: company
    "location": "div.job-location::text",  #: location
    "job_type": "div.job-type::text",  #: job_type
}

urls = ["http://jobs.example/jobs-1/"] + ["http://jobs.example/jobs-1/page/%d/" % n for n in range(2, 8)]
for url in urls:
    for job in Selector(requests.get(url).text).css(".sjb-listing .list-data"):  #: rows
        row = {name: job.css(css).get("").strip() for name, css in FIELDS.items()}
        row["salary"] = job.xpath("normalize-space(.//td[.='Salary']/following-sibling::td)").get()  #: salary
        print(json.dumps(row))
