from neuromodel.cli.app import main

main()
