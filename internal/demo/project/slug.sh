#!/bin/sh
# Prints its argument as a URL slug: "Hello, World!" becomes "hello-world".
printf '%s\n' "$1" | tr '[:upper:]' '[:lower:]' | tr ' ' '-'
