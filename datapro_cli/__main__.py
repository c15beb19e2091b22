from datapro_cli.main import start

start()
