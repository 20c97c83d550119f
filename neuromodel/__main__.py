from neuromodel.cli import main

main()
