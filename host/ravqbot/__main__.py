from ravqbot.cli import main

main()
