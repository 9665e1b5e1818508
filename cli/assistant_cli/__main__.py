from assistant_cli.main import main

main()
