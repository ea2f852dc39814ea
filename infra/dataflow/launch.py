"""The Flex Template's entry point. A template passes only `--name=value`, so this turns them into `tsheg build`."""

import argparse
import sys

from tsheg.cli import main

if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--input", required=True)
    parser.add_argument("--text_field")
    parser.add_argument("--mwes", choices=["true", "false"], default="true")
    parser.add_argument("--overwrite", choices=["true", "false"], default="false")
    given, others = parser.parse_known_args()
    sys.argv[1:] = ["build", *given.input.split(","), *others]
    if given.text_field:
        sys.argv += ["--text-field", given.text_field]
    if given.mwes == "false":
        sys.argv.append("--no-mwes")
    if given.overwrite == "true":
        sys.argv.append("--overwrite")
    main()
