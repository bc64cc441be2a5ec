import builtins

from ravqbot.cli import main

try:
    main()
except SystemExit:
    if not hasattr(builtins, "__IPYTHON__"):  # `%run` would bury the command's own message under a traceback
        raise
