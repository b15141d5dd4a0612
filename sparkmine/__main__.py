from sparkmine.cli import main

main()
