# Written by `datapro deployments`. Register it with: prefect --no-prompt deploy --all
name: scrapers
pull: []
deployments:
  - name: scrapers-jobs
    entrypoint: datapro_flows.verification.verify
    parameters:
      source: jobs
      project: /srv/scrapers
    schedules:
      - interval: 21600.0
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool: &pool
      name: datapro
      job_variables:
        env:
          DO_NOT_TRACK: '1'
          PREFECT_SERVER_ANALYTICS_ENABLED: 'false'
          PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: 'false'
          PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: 'false'
  - name: scrapers-shop
    entrypoint: datapro_flows.verification.verify
    parameters:
      source: shop
      project: /srv/scrapers
    schedules:
      - cron: 0 6 * * *
        timezone: Europe/Berlin
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool: *pool
  - name: scrapers
    entrypoint: datapro_flows.verification.fleet
    parameters:
      project: /srv/scrapers
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool: *pool
  - name: scrapers
    entrypoint: datapro_flows.learning.learn
    parameters:
      project: /srv/scrapers
    work_pool: *pool
  - name: scrapers
    entrypoint: datapro_flows.maintenance.maintain
    parameters:
      project: /srv/scrapers
    triggers:
      - type: event
        name: datapro-maintain-scrapers
        expect:
          - datapro.verification.failed
        match:
          prefect.resource.id: datapro.source.*
          datapro.project: scrapers
        for_each:
          - prefect.resource.id
        parameters:
          source: '{{ event.payload.source }}'
          run: '{{ event.payload.run }}'
    work_pool: *pool
  - name: scrapers
    entrypoint: datapro_flows.maintenance.approve
    parameters:
      project: /srv/scrapers
    work_pool: *pool
  - name: scrapers
    entrypoint: datapro_flows.watching.watch
    parameters:
      project: /srv/scrapers
    schedules:
      - interval: 600.0
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool: *pool
