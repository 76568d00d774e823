#!/bin/sh
# Stands in for a coding agent: it ignores the prompt and makes one known edit.
set -e
echo "Reading slug.sh and test.sh"
sed "s/| tr ' ' '-'/| tr -cd '[:alnum:] \\\\n' &/" slug.sh >slug.new
mv slug.new slug.sh
echo "Fixed: slug.sh now drops punctuation."
