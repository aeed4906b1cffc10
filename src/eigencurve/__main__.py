from eigencurve.cli import main

main()
