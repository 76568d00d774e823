#!/bin/sh
# Prints its results in the Test Anything Protocol.
number=0
failed=0
expect() {
	number=$((number + 1))
	got=$(sh slug.sh "$2")
	if [ "$got" = "$3" ]; then
		echo "ok $number - $1"
	else
		echo "not ok $number - $1"
		printf '  ---\n  message: %s\n  ...\n' "got $got, want $3"
		failed=1
	fi
}
echo "TAP version 13"
expect "joins words" "Two Words" two-words
expect "drops a comma" "Hello, World" hello-world
expect "drops an exclamation mark" "Hello World!" hello-world
echo "1..$number"
exit $failed
