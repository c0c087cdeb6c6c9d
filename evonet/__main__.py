from evonet.cli import main

main()
