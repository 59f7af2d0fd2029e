from forge_supervisor.cli import main

main()
