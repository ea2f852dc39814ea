from tsheg.cli import main

main()
