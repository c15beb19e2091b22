# Written by `datapro deployments`. Register it with: prefect --no-prompt deploy --all
# Start each worker with --limit, or after an outage it starts all late runs at once.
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
        anchor_date: '2024-01-01T00:00:00+00:00'
        timezone: UTC
    work_pool: &pool
      name: datapro
      job_variables:
        env:
          DO_NOT_TRACK: '1'
          PREFECT_SERVER_ANALYTICS_ENABLED: 'false'
          PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: 'false'
          PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: 'false'
          PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
  - name: scrapers-shop
    entrypoint: datapro_flows.verification.verify
    parameters:
      source: shop
      project: /srv/scrapers
    schedules:
      - cron: 0 6 * * *
        timezone: Europe/Berlin
    work_pool: *pool
  - name: scrapers
    entrypoint: datapro_flows.verification.fleet
    parameters:
      project: /srv/scrapers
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
        anchor_date: '2024-01-01T00:00:00+00:00'
        timezone: UTC
    triggers:
      - type: event
        name: datapro-watch-scrapers-silence
        posture: Proactive
        after:
          - prefect.flow-run.heartbeat
        expect:
          - prefect.flow-run.*
        within: 45
        match:
          prefect.resource.id: prefect.flow-run.*
        match_related:
          prefect.resource.role: deployment
          prefect.resource.name:
            - scrapers
            - scrapers-*
        for_each:
          - prefect.resource.id
      - type: event
        name: datapro-watch-scrapers-start
        expect:
          - prefect.worker.started
        match_related:
          prefect.resource.role: work-pool
          prefect.resource.name: datapro
    work_pool: *pool
