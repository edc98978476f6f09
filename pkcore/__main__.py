"""python -m pkcore"""

from pkcore.cli import main

if __name__ == "__main__":  # a worker process imports this again
    main()
