from datapro_cli.main import main

main(prog_name="datapro")
