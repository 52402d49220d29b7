from evostream.cli import main

main()
