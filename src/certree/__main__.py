from certree.cli.main import main

raise SystemExit(main())
