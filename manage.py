#!/usr/bin/env python3
from kernelindex.cli import main

if __name__ == "__main__":
    main()
