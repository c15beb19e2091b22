# A project for a work pool. prefect.yaml beside it is what `datapro deployments --folder /srv/scrapers` writes for it.
version: 1
name: scrapers
store: ${DATAPRO_STORE}
timezone: Europe/Berlin
alerts: ${prefect:alerts-url}

sources:
  jobs:
    command: scrapy crawl jobs -O exports/jobs.jsonl
    file: exports/jobs.jsonl
    key: id
    schedule: every 6h
    publish: {file: published/jobs.csv}

  shop:
    pages: [https://shop.example/teas/1, https://shop.example/teas/2]
    key: code
    schedule: 0 6 * * *
    repair: {policy: approve}
    publish: {sql: "${WAREHOUSE_URL}", table: teas}
