from optab.cli import main

main(prog_name="optab")
