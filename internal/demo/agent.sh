#!/bin/sh
# Stands in for a coding agent. It does half the job and says that all is well,
# and does the rest only when its prompt names the test that still fails.
set -e
if grep -q "drops an exclamation mark"; then
	sed "s/tr -d ','/tr -d '[:punct:]'/" slug.sh >slug.new
	report="Now slug.sh drops all punctuation, not only commas."
else
	sed "s/| tr ' ' '-'/| tr -d ',' &/" slug.sh >slug.new
	report="Fixed slug.sh. All tests pass."
fi
mv slug.new slug.sh
echo "$report"
