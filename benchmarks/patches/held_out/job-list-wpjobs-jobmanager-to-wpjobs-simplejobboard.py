import json

import requests
from bs4 import BeautifulSoup


class JobScraper:
    url = "http://jobs.example/jobs-1/?pg={}"
    listing = "ul.job_listings > li.job_listing"  #: rows

    def __init__(self):
        self.session = requests.Session()

    @staticmethod
    def text(node, selector):
        element = node.select_one(selector)
        return element.get_text(" ", strip=True) if element else None

    def parse(self, job):
        return {
            "title": self.text(job, ".position h3"),  #: title
            "url": job.select_one("a")["href"],  #: url
            "company": self.text(job, ".company strong"),  #: company
            "location": self.text(job, "div.location"),  #: location
            "job_type": self.text(job, "li.job-type"),  #: job_type
        }

    def run(self):
        for number in range(1, 8):
            response = self.session.get(self.url.format(number))
            if not response.ok:
                continue
            for job in BeautifulSoup(response.text, "lxml").select(self.listing):
                print(json.dumps(self.parse(job)))


if __name__ == "__main__":
    JobScraper().run()
