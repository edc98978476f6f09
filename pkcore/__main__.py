"""python -m pkcore"""

from pkcore.cli import main

main()
